"""Tables of taxa."""

from imcbench import Layout

LAYOUTS = [
    Layout(
        name="biom",
        summary="A BIOM or QIIME feature table, as text",
        header=r"(# ?|X\.)(OTU|Feature|ASV).?ID\t(?!Taxon\t|taxonomy\t|taxonomy$)",
        annotations="taxonomy|Consensus.?Lineage|confidence",
        kind="counts",
    ),
    Layout(
        name="qiime-taxonomy",
        summary="QIIME's names of the features, which are no view",
        header=r"(Feature.ID|#OTU.?ID)\t(Taxon|taxonomy)\b",
        samples_in="rows",
        is_view=False,
    ),
    Layout(
        name="qiime-metadata",
        summary="QIIME's facts about the samples, for --covariates",
        header=r"#SampleID\tBarcodeSequence",
        marker="#q2:types\t",
        samples_in="rows",
        is_view=False,
    ),
    Layout(
        name="mothur",
        summary="mothur's shared file",
        header=r"label\tGroup\tnum.?(otus|asvs|phylotypes)\t",
        suffixes=[".shared"],
        samples_in="rows",
        id_column="Group",
        annotations="label|num.?(otus|asvs|phylotypes)",
        kind="counts",
    ),
    Layout(
        name="metaphlan",
        summary="MetaPhlAn's merged table, or a profile per sample: the species' percentages",
        header=r"#?clade_name\t",
        marker=r"#mpa_v|#SampleID\tMetaphlan|k__\w+\|p__",
        suffixes=[".profile"],
        annotations="NCBI_tax_id|clade_taxid|additional_species|coverage|estimated_number_of.*",
        # Each rank sums the one below it, so only one is read.
        rows=[rf"(.*\|)?{rank}__[^|]*" for rank in "sgfocp"] + [".*"],
        kind="neither",
        zeros="unlisted",
        per_sample=True,
    ),
]
