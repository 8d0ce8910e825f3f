"""The first arena's datasets. Their scores have been seen, so they are development data."""

from imcbench_plugins.datasets.records.pinned import MIT, UNSTATED, pinned

_RESEARCH = f"{UNSTATED}; the images are given out for research"

RECORDS = [
    pinned(
        "bdgp",
        "first_arena:matlab",
        "2,500 embryo images, 5 classes; visual 1750, tags 79",
        "Berkeley Drosophila Genome Project; Cai, Wang, Huang & Ding 2012",
        caveats=(
            "The tags almost give the class, and many rows of tags are equal. Other files of "
            "this name have only visual views."
        ),
        flawed=True,
        file="BDGP.mat",
        variables=["data"],
        labels="truth",
        names=["visual", "tags"],
        transposed=True,
        domain="biology",
    ),
    pinned(
        "buaa",
        "first_arena:matlab",
        "1,350 faces, 150 classes; visible 100, infrared 100",
        "Huang, Sun & Wang 2012; features by Zhao, Liu & Fu 2016",
        _RESEARCH,
        caveats="A class has only nine samples. Many papers take just the first ten classes.",
        file="buaaRnSp.mat",
        variables=["dataV1", "dataV2"],
        labels="classLabel",
        names=["visible", "infrared"],
        transposed=True,
        domain="images",
    ),
    pinned(
        "pie",
        "first_arena:matlab",
        "680 faces, 68 classes; intensity 484, lbp 256, gabor 279",
        "Sim, Baker & Bsat 2003 (CMU PIE)",
        _RESEARCH,
        caveats="A class has only ten samples.",
        file="PIE_face_10.mat",
        variables=["X"],
        labels="gt",
        names=["intensity", "lbp", "gabor"],
        transposed=True,
        domain="images",
    ),
    pinned(
        "still-db",
        "first_arena:matlab",
        "467 photographs of actions, 6 classes; sift 200, colour_sift 200, shape 200",
        "Ikizler, Cinbis, Pehlivan & Duygulu 2008",
        "the host's licence text is that of another project",
        caveats="The last two views are near copies of each other, so their names are in doubt.",
        file="still-2-mtv.mat",
        variables=["data"],
        labels="truth",
        names=["sift", "colour_sift", "shape"],
        transposed=True,
        domain="images",
    ),
    pinned(
        "cora",
        "first_arena:matlab",
        "2,708 papers, 7 classes; citations 2708, words 1433",
        "McCallum, Nigam, Rennie & Seymore 2000; Sen et al. 2008; Bisson & Grimal 2012",
        caveats=(
            "The citations have a column per sample, so a hidden row still shows in the other "
            "rows. The file's two further views are left out."
        ),
        flawed=True,
        file="Cora.mat",
        variables=["X"],
        labels="y",
        names=["citations", "words"],
        domain="text",
    ),
    pinned(
        "citeseer",
        "first_arena:matlab",
        "3,312 papers, 6 classes; citations 3312, words 3703",
        "Giles, Bollacker & Lawrence 1998; Sen et al. 2008; Bisson & Grimal 2012",
        caveats=(
            "The citations have a column per sample, so a hidden row still shows in the other rows."
        ),
        flawed=True,
        file="CiteSeer.mat",
        variables=["X"],
        labels="y",
        names=["citations", "words"],
        domain="text",
    ),
    pinned(
        "movies",
        "first_arena:matlab",
        "617 films, 17 classes; keywords 1878, actors 1398",
        "Bisson & Grimal 2012, from IMDb",
        "the host states no licence; IMDb data are for non-commercial use",
        caveats="Under 2 % of the values are not zero.",
        file="Movies.mat",
        variables=["X"],
        labels="y",
        names=["keywords", "actors"],
        domain="text",
    ),
    pinned(
        "ccv",
        "first_arena:matlab",
        "6,773 videos, 20 classes; view1 20, view2 20, view3 20",
        "Jiang, Ye, Chang, Ellis & Loui 2011",
        caveats=(
            "An undocumented step reduced each view to one column per class. The views are "
            "SIFT, STIP and MFCC, in an unknown order."
        ),
        file="CCV.mat",
        variables=["X"],
        labels="Y",
        names=["view1", "view2", "view3"],
        domain="sound and video",
    ),
    pinned(
        "sensit-300",
        "first_arena:matlab",
        "300 vehicle recordings, 3 classes; acoustic 50, seismic 50",
        "Duarte & Hu 2004",
        caveats="A third party drew these from a much larger set, and did not say how.",
        file="sensIT300.mat",
        variables=["fe1", "fe2"],
        labels="Label300",
        names=["acoustic", "seismic"],
        domain="sound and video",
    ),
    pinned(
        "gtzan",
        "first_arena:gtzan",
        "1,000 pieces of music, 10 classes; mfcc 40, spectral 17",
        "Tzanetakis & Cook 2002; features by Olteanu 2020",
        caveats=(
            "The split into two views is ours. 14 rows repeat another, and the scales of the "
            "columns differ widely."
        ),
        domain="sound and video",
    ),
    pinned(
        "protein-fold",
        "first_arena:matlab",
        "694 proteins, 27 classes; 12 views of 27",
        "Ding & Dubchak 2001; Damoulas & Girolami 2008",
        caveats=(
            "An undocumented step reduced each view to one column per class. Two views have "
            "extreme outliers."
        ),
        file="ProteinFold.mat",
        variables=["X"],
        labels="y",
        names=[f"view{number}" for number in range(1, 13)],
        domain="biology",
    ),
    pinned(
        "rosmap",
        "first_arena:rosmap",
        "351 brains, 2 classes; mrna 200, methylation 200, mirna 200",
        "Bennett et al. 2018; De Jager et al. 2018; files by Wang et al. 2021 (MOGONET)",
        f"{MIT}; the original data need a data-use agreement",
        caveats="Its features were selected with the labels.",
        flawed=True,
        domain="biology",
    ),
    pinned(
        "tcga-kipan",
        "first_arena:tcga_kipan",
        "633 kidney tumours, 3 classes; rna 200, mirna 100",
        "TCGA Research Network; files by Ramos et al. 2025 (BioNeuralNet)",
        "the hosting repository is under CC BY-NC-ND 4.0",
        caveats=(
            "The host chose the features by Laplacian score, which favours methods that use "
            "neighbour graphs. The choice of views is ours."
        ),
        domain="biology",
    ),
    pinned(
        "snare-seq",
        "first_arena:snare_seq",
        "1,047 cells, 4 classes; rna 10, atac 19",
        "Chen, Lake & Zhang 2019; features by Demetci et al. 2022 (SCOT)",
        MIT,
        caveats=(
            "The classes were assigned from the RNA view. The rows of atac differ 60-fold in "
            "length."
        ),
        domain="biology",
    ),
    pinned(
        "bmmc-cite",
        "first_arena:bmmc_cite",
        "456 cells, 13 classes; rna 1000, adt 134",
        "Luecken et al. 2021 (Open Problems in Single-Cell Analysis)",
        MIT,
        caveats=(
            "The classes were assigned from the same measurements. We leave out the types "
            "with fewer than ten cells. There are two donors."
        ),
        domain="biology",
    ),
    pinned(
        "patch-seq",
        "first_arena:patch_seq",
        "637 neurons, 9 classes; ephys 29, morph 24",
        "Scala, Kobak et al. 2021",
        caveats=(
            "We leave out the columns that only excitatory or only inhibitory cells have, "
            "since their gaps reveal the class. A few gaps remain."
        ),
        domain="biology",
    ),
    pinned(
        "tcga-brca",
        "first_arena:tcga_brca",
        "1,006 breast tumours, no labels; mirna 823, rppa 175; 635 tumours are complete",
        "TCGA Network 2012; Broad Firehose 2016; tables by Vasaikar et al. 2018",
        f"{MIT} at the pinned commit",
        caveats=(
            "With subtyped=true it has the 750 tumours with a PAM50 subtype, as classes. That "
            "is called from mRNA, which is no view here. The rows of rppa seem mislabelled at the "
            "source: GATA6 separates the tumours by ER status, and ESR1 does not. Do not rely on "
            "the proteins' names."
        ),
        domain="biology",
    ),
]
