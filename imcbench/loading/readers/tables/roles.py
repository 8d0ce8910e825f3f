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
    "|lipid|pathway|feature|attrib|otu|asv|taxon|taxa|taxonomy|clade|representative.sequence"
    "|ko|kegg|orthology|pfam"
)
FEATURE_COLUMN = re.compile(
    rf"(# ?)?(({_FEATURE})[\W_]?){{1,2}}(symbol|id|name|group|family|accession)?s?"
    r"|(.*[\W_])?symbol",
    re.I,
)
# These name features in some fields, and samples in others.
DOUBTFUL_COLUMN = re.compile(
    r"(compound|species|genus|sequence|locus|peak)([\W_]?(id|name))?", re.I
)
_MASS = r"(average.)?m.?z(med|min|max)?"
_TIME = r"(average.)?rt(med|min|max|[\W_].*)?|ret(ention)?.?time.*"
# Pairs of columns that place a feature: on a chromosome, or in a spectrum.
PLACE_COLUMNS = [
    (re.compile(first, re.I), re.compile(second, re.I))
    for first, second in [("#?chr(om(osome)?)?", "(chrom)?start|pos(ition)?"), (_MASS, _TIME)]
]
# What describes a feature, in a table with a row for each.
ANNOTATION_COLUMN = re.compile(
    rf"{FEATURE_COLUMN.pattern}|description|locus.?id|.*(tax.?|[\W_])id|chr(om(osome)?)?|strand"
    r"|(.*[\W_])?(start|end|stop|position|length|width)|gc([\W_]?content)?|npeaks|(exact.?)?mass"
    rf"|{_MASS}|{_TIME}|mol.*weight.*|charge|coverage|score|(unique.)?peptides"
    r"|(grand.|row.?)?(total|sum|mean|average|median)s?|base.?mean|log.?2?.?(fc|fold.?change)"
    r"|(adj.)?[pq].?val(ue)?|padj|fdr|lfcSE|stat|logCPM|AveExpr",
    re.I,
)
# What the column of values is called, in a file of one sample.
_QUANTITY = "counts?|reads|value|expression|abundance|intensity|area|height|peptides|[tc]pm|[fr]pkm"
QUANTITY = re.compile(rf"(.*[\W_])?({_QUANTITY})", re.I)
QUANTITY_WORD = re.compile(rf"(?<![a-z])({_QUANTITY})(?![a-z])", re.I)  # within a longer name
ANY_COLUMN = re.compile(r"([a-z]|var|col|column|value)?_?\d*", re.I)  # as programs name them
SAVED_INDEX = re.compile(r"|Unnamed: 0(\.\d+)*|level_0|index|Index|X(\.\d)?|\.\.\.1|row.?names?|#")
CLINICAL_TABLE = re.compile(
    r"(.*[\W_])?(clin(ical)?|meta.?data|covariates|pheno(types?|data)?|survival|outcomes?"
    r"|follow.?up|col.?data|sample.?(info|sheet|annotations?))([\W_].*)?"
    r"|samples|patients|subjects|design",
    re.I,
)
OUTCOME_COLUMN = re.compile(
    r"(os|dfs|pfs|dss|rfs|efs|pfi|dfi)[\W_]?(months|days|years|time|status|event)|vital.?status"
    r"|(overall.?)?survival(.?(months|days|years|time|status))?|days.to.(death|last.*)|died"
    r"|time.to.(event|death)|follow.?up.?(months|days|years|time)|censored|outcome"
    r"|surv.?(months|days|years|time)|(?-i:OS|DFS|PFS|RFS|DSS)",
    re.I,
)
DESIGN_COLUMN = re.compile(
    r"(batch|plate)(.?(id|no|nr|number))?|(run|injection).?order|(.*[\W_])?date", re.I
)
PERSON_COLUMN = re.compile(r"age|sex|gender", re.I)
TIME_COLUMN = re.compile(r"(.*[\W_]|fu)?(time|months|days|years)", re.I)
EVENT_COLUMN = re.compile(r"event|(fu)?stat(us)?|death|dead|relapse|censor(ing)?", re.I)
MASK_TABLE = re.compile(
    r"(.*[\W_])?(masks?|missing(ness)?|observed|present|presence|indicators?|availab\w+)"
    r"([\W_\d].*)?",
    re.I,
)
LABEL_COLUMN = re.compile(r"((true|class).?)?labels?|class|target|(ground.?)?truth", re.I)
LABEL_TABLE = re.compile(r"(.*[\W_])?labels?|y|gt|(ground.?)?truth|class(es)?|targets?", re.I)
NOTES_TABLE = re.compile(r"(read.?me|licen[cs]e|notes?|codebook)\b.*", re.I)
SUMMARY_ROW = re.compile(r"(totals?|grand total|sum|mean|average|median|sd|std|min|max):*", re.I)
SUMMARY_COLUMN = re.compile(r"(.*[\W_]|row)?(totals?|sums?|means?|average)([\W_].*)?", re.I)
# What `imcbench cluster` writes after the ID. Such a table is a result, never data.
RESULT_COLUMNS = [
    ["cluster", "stability", "confidence", "second_choice"],
    ["cluster", "confidence", "second_choice", "reason"],  # `imcbench assign`
    ["cluster", "confidence", "second_choice"],  # stored files may have this header, or the next
    ["cluster", "stability"],
]
