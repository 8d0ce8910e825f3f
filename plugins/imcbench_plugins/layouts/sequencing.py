"""Counts of reads, from samples and from single cells."""

from imcbench import Layout

LAYOUTS = [
    Layout(
        name="featurecounts",
        summary="featureCounts: one table, or a file per sample",
        header=r"Geneid\tChr\tStart\tEnd\tStrand\tLength\t",
        suffixes=[".counts", ".count", ".featurecounts"],
        annotations="Chr|Start|End|Strand|Length",
        kind="counts",
        per_sample=True,
    ),
    Layout(
        name="htseq-count",
        summary="htseq-count: a file per sample, or one table",
        marker=r"(__)?(no_feature|alignment_not_unique)\t",
        suffixes=[".counts", ".count", ".htseq"],
        # Before version 0.5.4, the closing rows had no underscores in front.
        rows=["(?!__|(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)$).*"],
        kind="counts",
        per_sample=True,
    ),
    Layout(
        name="star",
        summary="STAR's ReadsPerGene.out.tab, also as the GDC gives it: a file per sample",
        marker=r"N_unmapped(\t\t)?(\t\d+){3}\t*$",
        companions=r".*SJ\.out\.tab",
        values={
            "unstranded": "2|unstranded",
            "forward": "3|stranded_first",
            "reverse": "4|stranded_second",
        },
        rows=["(?!N_(unmapped|multimapping|noFeature|ambiguous)$).*"],
        kind="counts",
        per_sample=True,
    ),
    Layout(
        name="transcript-quantities",
        summary="Salmon's quant.sf, kallisto's abundance.tsv or RSEM's results: a file per sample",
        header=r"Name\tLength\tEffectiveLength\t|target_id\tlength\teff_length\t"
        r"|\w+_id\t\S+\tlength\teffective_length\t",
        suffixes=[".sf", ".results"],
        companions=r"quant\.sf|.*\.isoforms\.results",  # if those of genes lie beside them
        values={"counts": "NumReads|est_counts|expected_count", "tpm": "TPM"},
        kind="counts",
        per_sample=True,
    ),
    Layout(
        name="10x-folder",
        summary="Cell Ranger's matrix.mtx, features.tsv and barcodes.tsv: a view per feature type",
        files=r".*matrix\.mtx(\.gz)?",
        companions=r".*(barcodes|features|genes)\.tsv(\.gz)?",
        target="imcbench_plugins.layouts.cell_ranger:read_mtx",
        kind="counts",
    ),
    Layout(
        name="10x-h5",
        summary="Cell Ranger's feature_bc_matrix.h5: a view per feature type",
        files=r".*\.h5",
        target="imcbench_plugins.layouts.cell_ranger:read_h5",
        kind="counts",
    ),
]
