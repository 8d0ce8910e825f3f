"""What a list of names looks like: the names of genes, proteins or taxa, or those of samples."""

import re
from collections.abc import Sequence

_TRIED = 400  # of a long list, so many names, evenly spaced
_SHARE = 0.3

_FEATURE = re.compile(
    r"ENS[A-Z]*[GTP]\d{6}|[NX][MRP]_\d{5}|FBgn\d|WBGene\d|AT[1-5]G\d{5}|Y[A-P][LR]\d{3}[WC]"
    r"|cg\d{8}|ILMN_\d|\w+_at$|A_\d\d_P\d|rs\d{3}|chr(\d+|[XYM])[:_.-]\d|(\w{3}.)?(mi[rR]|let).\d"
    r"|(sp|tr)\||\w+_(HUMAN|MOUSE|RAT|YEAST)$|[A-NR-Z]\d[A-Z][A-Z\d]{2}\d\b|[OPQ]\d[A-Z\d]{3}\d\b"
    r"|(LOC|MSTRG.|XLOC_)\d|[A-Z][a-z]+\d\dg\d{6}|TRINITY_|GO:\d"
    r"|(HALLMARK|KEGG|REACTOME)_|UniRef\d|[ACGT]{50}"
    r"|(ko|map|hsa|PF)\d{5}|COG\d{4}|.*\bPWY|(EC.)?[1-7]\.\d+\.\d+\.\d"
    r"|M\d{2,4}T\d|HMDB\d|[A-Za-z]+ ?\(?[dOP]?-?\d+:\d"  # metabolites and lipids
    r"|.*\b[dkpcofgs]__|(?i:(z?otu|asv|gene|prot|protein|probe|taxon|metabolite)[\W_]?\d)"
    r"|.*([bB]acter|coccus|[bB]acillus|monas|myces|vibrio|Clostridi|Prevotella|Escherichia"
    r"|Akkermansia|Blautia|Roseburia|Veillonella|Lachno)"
)
# Patients and accessions of proteins are both numbered in this way.
_NUMBERED = re.compile(r"P\d{5}")
# Symbols have no form of their own, but any list of them has some of these families and genes.
# So it is with metabolites.
_SYMBOL = re.compile(
    r"(ZNF|SLC|RP[LS]|TMEM|LINC|KRT|CD|IL|COL|CYP|ABC[A-G]|CCDC|FAM|USP|RAB|MAPK|CDK|CXCL|CCL|MMP"
    r"|ATP|EIF|FGF|WNT|SOX|GATA|FOX[A-S]|HOX[A-D]|ITG[AB]|NDUF[ABS]|PSM[A-D]|TRIM|KIF|DDX|CASP|AKT"
    r"|BRCA|ERBB|ESR|SMAD|STAT|NOTCH|BCL|CCN[A-E]|CDH|JAK|IDH|MKI|TP|RB|PIK|C\d+ORF|S100A)\d.*"
    r"|(HLA|MT)-.+|(A1BG|A2M|AAAS|AACS|ACTB|ALB|APC|APOE|BRAF|EGFR|GAPDH|KRAS|MYC|PTEN|TNF|VIM)"
    r"|(?:[DL]-)?(glucose|lactate|citrate|pyruvate|succinate|malate|creatine|creatinine|carnitine"
    r"|alanine|valine|leucine|serine|glycine|proline|glutamine|glutamate|tyrosine|taurine|choline)",
    re.I,
)
# Entrez numbers of A1CF, A2ML1, A4GALT, A4GNT, AACS, AAGAB, ACE2, CD274, FBXW7 and FOXP3.
_HUMAN_GENES = [29974, 144568, 53947, 51146, 65985, 79719, 59272, 29126, 55294, 50943]
_ACCESSION = re.compile(
    r"(?i:TCGA.\w\w.\w{4}|GTEX.\w{4})|GSM\d{3}|[SED]R[RSX]\d{5}|SAM[NED]A?\d{5}|(.*_)?[ACGT]{14,18}\b"
    r"|.*\.(bam|fastq|fq|raw|mzML|CEL)\b"
)
_HASH = re.compile(r"[0-9a-f]{32}$")
_SAMPLE = re.compile(
    r"(sample|patient|subject|donor|mouse|tumou?r|control|case|ctrl|wt|ko(?!\d{5})|.+[\W_]rep)"
    r"[\W_]?\d",
    re.I,
)
_SHORT_SAMPLE = re.compile(r"[sp][\W_]?\d+$", re.I)
_SHORT_FEATURE = re.compile(r"([fgqvx]|feat(ure)?|var|dim|pc|item|col)[\W_]?\d+$|K\d{5}$", re.I)


def like_features(names: Sequence[str]) -> bool:
    tried = _some(names)
    found = list(filter(_FEATURE.match, tried))
    if len(found) > _SHARE * len(tried) and not all(map(_NUMBERED.fullmatch, found)):
        return True
    symbols = [match for name in tried if (match := _SYMBOL.fullmatch(name.partition("|")[0]))]
    families = {match[match.lastindex or 0].upper() for match in symbols}
    return len(families) >= 3 and len(symbols) > 0.04 * len(tried)


def like_gene_numbers(names: Sequence[str]) -> bool:
    """Whether they are the Entrez numbers of most human genes, which a mere count is not."""
    present = set(names)
    known = [number for number in _HUMAN_GENES if str(number) in present]
    neighbours = sum(str(number + step) in present for number in known for step in range(20, 30))
    return len(known) >= len(_HUMAN_GENES) / 2 and neighbours < 7 * len(known)


def like_accessions(names: Sequence[str]) -> bool:
    """Whether they are the barcodes, accessions or file names of samples."""
    return _most(_ACCESSION, names)


def like_hashes(names: Sequence[str]) -> bool:
    """As QIIME names sequence variants, and as some registers name patients."""
    return _most(_HASH, names)


def like_samples(names: Sequence[str]) -> bool:
    return _most(_SAMPLE, names)


def leaning(names: Sequence[str]) -> int:
    """1 for names like s1, which hint at samples, and -1 for those like x1. Otherwise 0."""
    return _most(_SHORT_SAMPLE, names) - _most(_SHORT_FEATURE, names)


def _most(pattern: re.Pattern[str], names: Sequence[str]) -> bool:
    tried = _some(names)
    return sum(map(bool, map(pattern.match, tried))) > len(tried) / 2


def _some(names: Sequence[str]) -> list[str]:
    return [name[:200] for name in names[:: 1 + len(names) // _TRIED]]
