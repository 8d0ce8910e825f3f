"""The tables of GEO, the Broad Institute and cBioPortal. Their values may be of any kind."""

import re
from collections.abc import Iterator
from itertools import islice

from imcbench import Layout


def _gct_fields(lines: Iterator[str]) -> dict[str, str]:
    """In version 1.3, the second line also counts the annotations of rows and of columns."""
    _, sizes, header = islice(lines, 3)
    n_columns, n_rows = map(int, sizes.split()[2:] or (1, 0))
    names = [re.escape(name) for name in header.split("\t")[: 1 + n_columns]]
    rows = [re.escape(line.split("\t")[0]) + '"?[\t,;]' for line in islice(lines, n_rows)]
    return {
        "header": "\t".join(names),
        "annotations": "|".join(names[1:]),
        "comments": "|".join(f'"?{row}' for row in rows),
    }


LAYOUTS = [
    Layout(
        name="gct",
        summary="GCT 1.2 and 1.3, as from GenePattern, GTEx and the CCLE",
        marker=r"#1\.[23]\s*$",
        suffixes=[".gct"],
        adapt=_gct_fields,
    ),
    Layout(
        name="geo-series-matrix",
        summary="A GEO series matrix",
        header=r"ID_REF\tGSM\d",
        marker="!Series_title\t",
        comments='"?!',
    ),
    Layout(
        name="cbioportal-matrix",
        summary="cBioPortal's expression, copy number, methylation, protein and assay tables",
        header=r"(Hugo_Symbol|Entrez_Gene_Id|Composite\.Element\.REF|ENTITY_STABLE_ID)\t"
        r"(?!(.*\t)?Sample_Id\t)",  # which is a long table
        companions=r"meta_.*|(data_(sv|timeline.*|gene_panel_matrix|resource.*|gistic_genes.*|mutsig)"
        r"|.*([._]seg|pd_annotations|cancer_type))\.txt",
        copies=r"(?i)(_z.?scores?|_(mrna|expression)_median)[^.]*|(log2|linear)_?(?=cna\.)",
        annotations="Hugo_Symbol|Entrez_Gene_Id|Cytoband|NAME|DESCRIPTION|URL",
    ),
    Layout(
        name="cbioportal-clinical",
        summary="cBioPortal's facts about patients or samples, for --covariates",
        marker=r"#(STRING|NUMBER|BOOLEAN)\t(STRING|NUMBER|BOOLEAN)",
        samples_in="rows",
        is_view=False,
    ),
    Layout(
        name="maf",
        summary="A list of mutations, as in cBioPortal's data_mutations.txt, which is no view",
        header=r"Hugo_Symbol\t.*\bTumor_Sample_Barcode",
        samples_in="rows",
        is_view=False,
    ),
    Layout(
        name="firehose",
        summary="Firehose's merged TCGA tables, with their second header, and its GISTIC tables",
        header=r"(Hybridization|Sample).REF\t|Gene.Symbol\t(Locus|Gene).ID\tCytoband\t",
        companions=r"MANIFEST\.txt",
        annotations="(Locus|Gene).ID|Cytoband",
        values={
            "counts": r"(.+)\t(?:raw_counts?|read_count)",
            "beta": r"(.+)\tBeta_value",
            "plain": r"([^\t]+)(?:\t.*)?",
            "normalised": r"(.+)\t(?:scaled_estimate|RPKM|reads_per_million_miRNA_mapped)",
        },
    ),
]
