"""The names that give a table, column or row a special role. Each must match in full."""

import re

_SAMPLE = "sample|subject|patient|participant|respondent|specimen|record|case"
ID_COLUMN = re.compile(
    rf"(?i:(.*[\W_])?id|id[\W_]\D+|({_SAMPLE})([\W_]?(id|no\.?|nr|number|name|code))?"
    r"|identifier|name|barcode)|.*[a-z](ID|Id)"
)
SAMPLE_COLUMN = re.compile(rf"id|name|barcode|({_SAMPLE}|cell).*", re.I)
_FEATURE = r"(hugo|gene|entrez|entrez.?gene|ensembl|ensembl.?gene|probe|feature|attrib)"
FEATURE_COLUMN = re.compile(rf"{_FEATURE}[\W_]?(symbol|id|name)?s?", re.I)
# What describes a feature, in a table with a row for each.
ANNOTATION_COLUMN = re.compile(
    rf"{FEATURE_COLUMN.pattern}|description|locus.?id|cytoband"
    r"|chr(omosome)?|start|end|strand|length",
    re.I,
)
CLINICAL_TABLE = re.compile(
    r"(.*[\W_])?(clinical|meta.?data|covariates|phenotypes?|survival|outcomes?)([\W_].*)?", re.I
)
LABEL_COLUMN = re.compile(r"((true|class).?)?labels?|class|target|(ground.?)?truth", re.I)
LABEL_TABLE = re.compile(r"(.*[\W_])?labels?|y|gt|(ground.?)?truth|class(es)?|targets?", re.I)
NOTES_TABLE = re.compile(r"(read.?me|licen[cs]e|notes?|codebook)\b.*", re.I)
SUMMARY_ROW = re.compile(r"(totals?|grand total|sum|mean|average):*", re.I)
# What `imcbench cluster` writes after the ID. Such a table is a result, never data.
RESULT_COLUMNS = [
    ["cluster", "stability", "confidence", "second_choice"],
    ["cluster", "confidence", "second_choice", "reason"],  # `imcbench assign`
    ["cluster", "confidence", "second_choice"],  # stored files may have this header, or the next
    ["cluster", "stability"],
]
