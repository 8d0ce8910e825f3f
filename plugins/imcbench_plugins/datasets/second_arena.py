"""Loaders of the second arena's datasets. Each file is pinned, so its layout is spelt out."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
from scipy.io import loadmat
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer

from imcbench import Array, MultiViewData, data_folder, presence

_FACEBOOK_WORDS = 4570  # the later columns seem to be codes of deciles
_MIN_PAGES_PER_WORD = 30
_MIN_LINES_PER_DRUG, _MIN_LINES_PER_TISSUE = 500, 10


def weight_lifting() -> MultiViewData:
    """The complete columns of each sensor. Times and window numbers would give the class away."""
    table = pd.read_csv(_path("weight-lifting/pml-training.csv.gz"), low_memory=False)
    columns = ["roll_{}", "pitch_{}", "yaw_{}", "total_accel_{}"]
    columns += [f"{kind}_{{}}_{axis}" for kind in ("gyros", "accel", "magnet") for axis in "xyz"]
    sensors = "belt", "arm", "dumbbell", "forearm"
    return _data({s: table[[name.format(s) for name in columns]] for s in sensors}, table["classe"])


def htru2() -> MultiViewData:
    """Four moments of each of two curves."""
    table = pd.read_csv(_path("htru2/HTRU_2.csv"), index_col=0)
    return _data(_blocks(table, {"profile": 4, "dm_snr": 4}), table["Anomaly"])


def covertype() -> MultiViewData:
    """Measured terrain, and one-hot area and soil."""
    table = pd.read_csv(_path("covertype/train.csv"), index_col="Id")
    return _data(_blocks(table, {"terrain": 10, "area_and_soil": 44}), table["Cover_Type"])


def dry_bean() -> MultiViewData:
    """Dimensions of seeds, and factors of their shape."""
    table = pd.read_csv(_path("dry-bean/Dry_Bean_Dataset.csv"), header=None)
    return _data(_blocks(table, {"dimensions": 12, "shape_factors": 4}), table.iloc[:, -1])


def pbmc_multiome() -> MultiViewData:
    """Cells, whose IDs end in the name of the assay."""
    rna, atac, cells = (
        pd.read_csv(_path(f"pbmc-multiome/{name}.csv"), index_col=0).rename(
            index=lambda cell: cell.partition("_")[0]
        )
        for name in ("rna", "atac", "Annotations_RNA")
    )
    return _data({"rna": rna.loc[cells.index], "atac": atac.loc[cells.index]}, cells["cell_type"])


def facebook_pages() -> MultiViewData:
    """A page's common words, and their mean over the pages that it is linked with."""
    pages = pd.read_csv(_path("facebook-pages/facebook_target.csv"), index_col="id").sort_index()
    words_by_page = json.loads(_path("facebook-pages/facebook.json").read_bytes())
    uses = [(int(page), word) for page, words in words_by_page.items() for word in set(words)]
    own = _sparse(*np.transpose(uses))[:, :_FACEBOOK_WORDS]
    own = own[:, np.flatnonzero(own.sum(axis=0) >= _MIN_PAGES_PER_WORD)]
    first, second = pd.read_csv(_path("facebook-pages/facebook_edges.csv")).to_numpy().T
    links = _sparse(first, second, first != second, (len(pages), len(pages)))
    links += links.T
    neighbours = (links @ own).toarray() / links.sum(axis=1)[:, None]
    return _data({"own": own.toarray(), "neighbours": neighbours}, pages["page_type"])


def gas_drift() -> MultiViewData:
    """A line holds the gas, and then `column:value` for eight figures of each sensor."""
    files = [_path(f"gas-drift/batch{number}.dat") for number in (1, 2, 3, 4, 5, 6, 8, 9)]
    table = np.vstack(
        [np.loadtxt(file, converters=_after_colon, encoding="ascii") for file in files]
    )
    sensors = {f"sensor{number}": 8 for number in range(1, 17)}
    return _data(_blocks(pd.DataFrame(table[:, 1:]), sensors), table[:, 0].astype(int))


def internet_ads() -> MultiViewData:
    """An image's geometry, which is a gap unless it is known in full, and the terms around it."""
    with ZipFile(_path("internet-ads/ad-dataset.zip")) as archive, archive.open("ad.data") as file:
        table = pd.read_csv(file, header=None, na_values="?", skipinitialspace=True)
    terms = {"url": 457, "origurl": 495, "ancurl": 472, "alt": 111, "caption": 19}
    geometry = table.iloc[:, :3].dropna().reindex(table.index)
    return _data({"geometry": geometry, **_blocks(table.iloc[:, 4:], terms)}, table.iloc[:, -1])


def ccle() -> MultiViewData:
    """Cell lines of the common tissues. A line's name ends in its tissue, so it is no ID."""
    protein, metabolites = (
        pd.read_csv(_path(f"ccle/CCLE_{name}.csv"), index_col=0)
        for name in ("RPPA_20181003", "metabolomics_20190502")
    )
    drugs = pd.read_csv(_path("ccle/CCLE_NP24.2009_Drug_data_2015.02.24.csv")).pivot(
        index="CCLE Cell Line Name", columns="Compound", values="ActArea"
    )
    views = {
        "protein": protein,
        "metabolites": metabolites.drop(columns="DepMap_ID"),
        "drug_response": drugs.dropna(axis=1, thresh=_MIN_LINES_PER_DRUG).dropna(),
    }
    lines = sorted({line for view in views.values() for line in view.index if "_" in line})
    tissues = pd.Series({line: line.partition("_")[2] for line in lines})
    tissues = tissues[tissues.map(tissues.value_counts()) >= _MIN_LINES_PER_TISSUE]
    return _data({name: view.reindex(tissues.index) for name, view in views.items()}, tissues)


def us_politicians() -> MultiViewData:
    """Accounts of the two large parties: their links of five kinds to each other, and tweets."""
    accounts = pd.read_csv(
        _path("us-politicians/all_twitter_ids.csv"), index_col="twitter_id"
    ).index
    about = pd.read_csv(_path("us-politicians/dict.csv"), sep="\t", index_col="twitter_id")
    parties = about["party"][accounts].to_numpy(str)
    kept, views = np.isin(parties, ["D", "R"]), {}
    for kind in "friend", "retweet", "mention", "favorite", "reply":
        links = pd.read_csv(_path(f"us-politicians/{kind}_list.csv"), sep="\t")
        source, target = (accounts.get_indexer(pd.Index(links.iloc[:, end])) for end in (0, 1))
        counts = _sparse(source, target, links["count"] * (source != target), (len(kept),) * 2)
        views[kind] = counts.toarray()[np.ix_(kept, kept)]
    views["tweets"] = np.load(_path("us-politicians/tweet_features.npz"))["tweets_average"][kept]
    return _data(_without_empty_rows(views), parties[kept])


def politics_uk() -> MultiViewData:
    """Accounts: whom they follow, who follows them, and their text."""
    parties = np.loadtxt(_path("politics-uk/politicsuk_label.csv"), int)
    source, target, _ = np.loadtxt(_path("politics-uk/politicsuk.cites"), int, unpack=True)
    follows = _sparse(source, target, shape=(len(parties),) * 2).toarray()
    columns, rows, values = np.loadtxt(_path("politics-uk/politicsuk.content"), skiprows=1).T
    text = _sparse(rows.astype(int), columns.astype(int), values).toarray()
    views = {"links_out": follows, "links_in": follows.T, "text": text}
    return _data(_without_empty_rows(views), parties)


def houston() -> MultiViewData:
    """The contest's training pixels."""
    spectra, lidar, labels = (
        loadmat(_path(f"houston/{name}.mat"))[name]
        for name in ("HSI_TrSet", "LiDAR_TrSet", "TrLabel")
    )
    return _data({"hyperspectral": spectra, "lidar": lidar}, labels.ravel())


def hydraulic() -> MultiViewData:
    """Load cycles. The class is the condition of the cooler."""
    sensors = "TS1", "TS2", "TS3", "TS4", "VS1", "SE"
    views = {name.lower(): np.loadtxt(_path(f"hydraulic/{name}.txt")) for name in sensors}
    return _data(views, np.loadtxt(_path("hydraulic/profile.txt"), int, usecols=0))


def sib_200() -> MultiViewData:
    """Sentences in six languages, as counts of the words that two or more of them have."""
    views = {}
    for language in "eng_Latn", "deu_Latn", "spa_Latn", "rus_Cyrl", "ind_Latn", "swh_Latn":
        files = [_path(f"sib-200/{language}_{part}.tsv") for part in ("train", "dev", "test")]
        table = pd.concat(pd.read_csv(file, sep="\t", index_col=0) for file in files).sort_index()
        views[language[:3]] = CountVectorizer(min_df=2).fit_transform(table["text"]).toarray()
    return _data(views, table["category"])


def urban_land_cover() -> MultiViewData:
    """Objects in an aerial image, at seven scales of segmentation."""
    files = [_path(f"urban-land-cover/{part}.csv") for part in ("training", "testing")]
    table = pd.concat(pd.read_csv(file, index_col="class") for file in files)
    scales = {f"scale{size}": 21 for size in range(20, 141, 20)}
    return _data(_blocks(table, scales), table.index.str.strip())


def scgem() -> MultiViewData:
    """Cells at five stages of reprogramming."""
    rna, methylation, stages = (
        np.loadtxt(_path(f"scgem/{name}.txt"))
        for name in ("scGEM_rna", "scGEM_methyl", "type_rna_scgem")
    )
    return _data({"expression": rna, "methylation": methylation}, stages.astype(int))


def pork_fat() -> MultiViewData:
    """Slices of fat. The file's third set of classes is taken as their layer."""
    file = loadmat(_path("pork-fat/ramanporkfat.mat"), simplify_cells=True)
    views = {"raman": file["X"]["data"], "fatty_acids": file["Y"]["data"]}
    return _data(views, file["X"]["class"][0, 0, 2])


def _path(file: str) -> Path:
    return data_folder() / "second-arena" / file


def _after_colon(text: str) -> float:
    return float(text.rpartition(":")[2])


def _blocks(table: pd.DataFrame, widths: Mapping[str, int]) -> dict[str, pd.DataFrame]:
    """Consecutive groups of the table's first columns."""
    ends = np.cumsum(list(widths.values()))
    return {n: table.iloc[:, end - widths[n] : end] for n, end in zip(widths, ends, strict=True)}


def _sparse(rows: Array, columns: Array, values: Any = 1, shape: Any = None) -> csr_array:
    """Values at the same place add up."""
    return csr_array((np.broadcast_to(values, len(rows)).astype(float), (rows, columns)), shape)


def _without_empty_rows(views: Mapping[str, Array]) -> dict[str, Array]:
    """An account with no activity of some kind lacks that view."""
    return {n: np.where(x.any(axis=1, keepdims=True), x, np.nan) for n, x in views.items()}


def _data(views: Mapping[str, Any], labels: Any) -> MultiViewData:
    """The samples that have a view. Float32 hides how parsers differ in a number's last digit."""
    arrays = [np.asarray(view, np.float32).astype(float) for view in views.values()]
    kept = presence(arrays).any(axis=1)
    classes = np.array(list(labels))[kept]
    return MultiViewData([array[kept] for array in arrays], classes, view_names=list(views))
