"""The names that give a table, column or row a special role. Each must match in full."""

import re

_SAMPLE = "sample|subject|patient|participant|respondent|specimen|record|case"
ID_COLUMN = re.compile(
    rf"(?i:(.*[\W_])?id|id[\W_]\D+|({_SAMPLE})([\W_]?(id|no\.?|nr|number|name|code))?"
    r"|identifier|name|barcode)|.*[a-z](ID|Id)"
)
SAMPLE_COLUMN = re.compile(rf"#?(barcode|({_SAMPLE}|cell|donor).*)", re.I)
_FEATURE = (
    "gene|transcript|ensembl|entrez|probe|probe.?set|mi.?rna|protein|uniprot|peptide|metabolite"
    "|lipid|feature|attrib|otu|asv|taxon|taxa|taxonomy|clade"
)
FEATURE_COLUMN = re.compile(
    rf"#?(({_FEATURE})[\W_]?){{1,2}}(symbol|id|name|group|accession)?s?|(.*[\W_])?symbol", re.I
)
# What describes a feature, in a table with a row for each.
ANNOTATION_COLUMN = re.compile(
    rf"{FEATURE_COLUMN.pattern}|description|locus.?id|(.*[\W_])?tax.?id|chr(om(osome)?)?|strand"
    r"|(.*[\W_])?(start|end|stop|position|length|width)|gc([\W_]?content)?|m.?z|(exact.?)?mass"
    r"|rt([\W_].*)?|ret(ention)?.?time.*|mol.*weight.*|charge|coverage|score|(unique.)?peptides"
    r"|(grand.|row.?)?(total|sum|mean|average|median)s?|base.?mean|log.?2?.?(fc|fold.?change)"
    r"|(adj.)?[pq].?val(ue)?|padj|fdr",
    re.I,
)
# What the column of values is called, in a file of one sample.
QUANTITY = re.compile(
    r"(.*[\W_])?(counts?|reads|value|expression|abundance|intensity|tpm|[fr]pkm)", re.I
)
ANY_COLUMN = re.compile(r"([a-z]|var|col|column|value)?_?\d*", re.I)  # as programs name them
SAVED_INDEX = re.compile(r"|Unnamed: 0(\.\d+)*|level_0|index|Index|X(\.\d)?|\.\.\.1|row.?names?|#")
CLINICAL_TABLE = re.compile(
    r"(.*[\W_])?(clin(ical)?|meta.?data|covariates|pheno(types?|data)?|survival|outcomes?"
    r"|follow.?up|col.?data|sample.?(info|sheet|annotations?))([\W_].*)?",
    re.I,
)
OUTCOME_COLUMN = re.compile(
    r"(os|dfs|pfs|dss|rfs|efs|pfi|dfi)[\W_]?(months|days|years|time|status|event)|vital.?status"
    r"|(overall.?)?survival(.?(months|days|years|time|status))?|days.to.(death|last.*)|died"
    r"|time.to.(event|death)|follow.?up.?(months|days|years|time)|censored|outcome",
    re.I,
)
MASK_TABLE = re.compile(r"(.*[\W_])?(masks?|missing(ness)?|observed|indicators?)([\W_\d].*)?", re.I)
LABEL_COLUMN = re.compile(r"((true|class).?)?labels?|class|target|(ground.?)?truth", re.I)
LABEL_TABLE = re.compile(r"(.*[\W_])?labels?|y|gt|(ground.?)?truth|class(es)?|targets?", re.I)
NOTES_TABLE = re.compile(r"(read.?me|licen[cs]e|notes?|codebook)\b.*", re.I)
SUMMARY_ROW = re.compile(r"(totals?|grand total|sum|mean|average|median|sd|std|min|max):*", re.I)
# What `imcbench cluster` writes after the ID. Such a table is a result, never data.
RESULT_COLUMNS = [
    ["cluster", "stability", "confidence", "second_choice"],
    ["cluster", "confidence", "second_choice", "reason"],  # `imcbench assign`
    ["cluster", "confidence", "second_choice"],  # stored files may have this header, or the next
    ["cluster", "stability"],
]
