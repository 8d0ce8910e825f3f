"""The catalogue's datasets that are downloaded on first use."""

from imcbench_plugins.datasets.records.pinned import MIT, pinned

_GMC = "file from Wang, Yang & Liu, GMC, TKDE 2020"
_CALTECH = "Fei-Fei, Fergus & Perona 2004; features by Li, Nie, Huang & Huang, AAAI 2015"
_SWAPPED = (
    "Papers call the 59-wide view PHOG and the 40-wide one LBP, but the values show the reverse."
)
_COUNTS = "The views are sparse counts, and standardising their columns leaves k-means at chance."

RECORDS = [
    pinned(
        "scene-15",
        "features:scene_features",
        "4,485 scenes, 15 classes; gist 20, lbp59 59 (also phog40 40)",
        "Fei-Fei & Perona, CVPR 2005 (13 classes); Lazebnik, Schmid & Ponce, CVPR 2006 (all 15)",
        MIT,
        file="Scene-15.mat",
        views=["gist", "lbp59"],
        caveats=_SWAPPED,
        domain="images",
    ),
    pinned(
        "landuse-21",
        "features:scene_features",
        "2,100 aerial images, 21 classes; lbp59 59, phog40 40 (also gist 20)",
        "Yang & Newsam, ACM GIS 2010",
        MIT,
        file="LandUse-21.mat",
        views=["lbp59", "phog40"],
        caveats=_SWAPPED,
        domain="images",
    ),
    pinned(
        "caltech101-20",
        "features:caltech",
        "2,386 photographs, 20 classes; hog 1984, gist 512 "
        "(also gabor 48, wavelet 40, centrist 254, lbp 928)",
        _CALTECH,
        MIT,
        views=["hog", "gist"],
        domain="images",
    ),
    pinned(
        "noisy-mnist",
        "mnist:noisy_mnist",
        "20,000 digits, 10 classes; rotated 784, noisy 784; "
        "rebuilt, so published scores compare only roughly",
        "LeCun, Bottou, Bengio & Haffner 1998; views after Wang et al., ICML 2015",
        domain="images",
    ),
    pinned(
        "mnist-usps",
        "features:mnist_usps",
        "5,000 pairs of digits, 10 classes; mnist 784, usps 784",
        "LeCun, Bottou, Bengio & Haffner 1998; Hull 1994; pairs by Peng et al., ICML 2019",
        caveats="The two images of a pair share only their class.",
        domain="images",
    ),
    pinned(
        "caltech101-20-3v",
        "features:caltech_three_views",
        "2,386 photographs, 20 classes; gabor 48, wavelet 40, centrist 254",
        _CALTECH,
        cut_of="caltech101-20",
        caveats="Its views are not those of the COMPLETER paper, so the scores do not compare.",
        domain="images",
    ),
    pinned(
        "handwritten",
        "features:handwritten",
        "2,000 digits, 10 classes; fac 216, fou 76, kar 64, mor 6, pix 240, zer 47",
        f"van Breukelen, Duin, Tax & den Hartog 1998 (UCI Multiple Features); {_GMC}",
        domain="images",
    ),
    pinned(
        "cub",
        "features:cub",
        "600 birds, 10 classes; googlenet 1024, doc2vec 300",
        "Wah et al. 2011 (CUB-200-2011); features by Zhang et al., CPM-Nets, NeurIPS 2019",
        domain="images",
    ),
    pinned(
        "100leaves",
        "features:leaves",
        "1,600 leaves, 100 classes; margin 64, shape 64, texture 64",
        f"Mallah, Cope & Orwell 2013 (UCI One-hundred plant species leaves); {_GMC}",
        domain="images",
    ),
    pinned(
        "msrc-v1",
        "features:msrc",
        "210 photographs, 7 classes; cm 24, hog 576, gist 512, lbp 256, centrist 254",
        "Winn & Jojic, ICCV 2005",
        domain="images",
    ),
    pinned(
        "bbcsport",
        "features:split_documents",
        "544 articles, 5 classes; view1 3183, view2 3203",
        f"Greene & Cunningham, ICML 2006 and ECML 2009; {_GMC}",
        file="BBCSport.mat",
        caveats=_COUNTS,
        domain="text",
    ),
    pinned(
        "ngs",
        "features:split_documents",
        "500 posts, 5 classes; view1 2000, view2 2000, view3 2000",
        f"Lang 1995 (20 Newsgroups); views by Hussain, Bisson & Grimal 2010; {_GMC}",
        file="NGs.mat",
        caveats=_COUNTS,
        domain="text",
    ),
    pinned(
        "prokaryotic",
        "features:prokaryotic",
        "551 species, 4 classes; text 438, proteome_comp 3, gene_repert 393",
        "Brbic et al., NAR 2016; Brbic & Kopriva, Pattern Recognition 2018",
        domain="biology",
    ),
    pinned(
        "3sources",
        "features:three_sources",
        "416 stories, 6 classes; bbc 3560, guardian 3631, reuters 3068; 169 stories are complete",
        "Greene & Cunningham, ECML 2009; file from Guo & Ye, APMC, AAAI 2019",
        "for non-commercial research",
        caveats="It has gaps of its own, so masking hides views of its complete stories only.",
        domain="text",
    ),
    pinned(
        "nutrimouse",
        "features:nutrimouse",
        "40 mice, 5 classes; gene 120, lipid 21",
        "Martin et al., Hepatology 2007",
        MIT,
        domain="biology",
    ),
]
