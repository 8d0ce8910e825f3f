"""The second arena's datasets, which no method was designed or tuned on."""

from imcbench_plugins.datasets.records.pinned import UNSTATED, pinned

RECORDS = [
    pinned(
        "facebook-pages",
        "second_arena:facebook_pages",
        "22,470 pages, 4 classes; own 698, neighbours 698",
        "Rozemberczki, Allen & Sarkar 2021 (MUSAE)",
        "the hosting repository is under GPL-3.0",
        caveats=(
            "Both views are this project's own, so no published score compares. A hidden row "
            "still shows in its neighbours' second view."
        ),
        flawed=True,
        domain="social media",
    ),
    pinned(
        "weight-lifting",
        "second_arena:weight_lifting",
        "19,622 readings, 5 classes; belt 13, arm 13, dumbbell 13, forearm 13",
        "Velloso, Bulling, Gellersen, Ugulino & Fuks 2013",
        caveats=(
            "The rows are consecutive readings of six people, so neighbours are near copies, and "
            "the wearer may matter more than the class."
        ),
        domain="sensors",
    ),
    pinned(
        "htru2",
        "second_arena:htru2",
        "17,898 pulsar candidates, 2 classes; profile 4, dm_snr 4",
        "Lyon, Stappers, Cooper, Brooke & Knowles 2016",
        caveats=(
            "Only 9 % are pulsars. The host renamed the columns, so their order is assumed to be "
            "the original one."
        ),
        domain="astronomy",
    ),
    pinned(
        "covertype",
        "second_arena:covertype",
        "15,120 plots of forest, 7 classes; terrain 10, area_and_soil 44",
        "Blackard & Dean 1999; balanced draw by Kaggle 2014",
        caveats=(
            "The split into views is this project's own. The second view has only 71 distinct "
            "rows, so neighbours tie."
        ),
        domain="land cover",
    ),
    pinned(
        "dry-bean",
        "second_arena:dry_bean",
        "13,611 seeds, 7 classes; dimensions 12, shape_factors 4",
        "Koklu & Ozkan 2020",
        caveats=(
            "The shape factors are computed from the dimensions, so the second view adds little. "
            "Other hosts' copies differ from this one."
        ),
        domain="images",
    ),
    pinned(
        "pbmc-multiome",
        "second_arena:pbmc_multiome",
        "10,412 cells, 8 classes; rna 8, atac 8",
        "10x Genomics 2020; classes after Hao et al. 2021; codes by Singh et al. 2023 (scTopoGAN)",
        caveats=(
            "The host reduced each view to eight codes, and may have chosen how with the classes "
            "in view. Those were assigned from the same measurements."
        ),
        flawed=True,
        domain="biology",
    ),
    pinned(
        "gas-drift",
        "second_arena:gas_drift",
        "6,697 measurements, 6 classes; 16 views of 8",
        "Vergara, Vembu, Ayhan, Ryan, Homer & Huerta 2012",
        f"{UNSTATED}; the data is given out for research",
        caveats=(
            "Two of the ten batches are left out, so no published score compares. Concentration "
            "and drift vary within a class, and some values are extreme."
        ),
        domain="sensors",
    ),
    pinned(
        "internet-ads",
        "second_arena:internet_ads",
        "3,279 web images, 2 classes; geometry 3, url 457, origurl 495, ancurl 472, alt 111, "
        "caption 19; 2,369 images are complete",
        "Kushmerick 1999",
        caveats=(
            "Geometry is known more often for advertisements, so the gap says a little about the "
            "class. Many rows of terms are all zero, and 888 samples repeat another."
        ),
        domain="text",
    ),
    pinned(
        "ccle",
        "second_arena:ccle",
        "940 cell lines, 20 classes; protein 214, metabolites 225, drug_response 17; 438 lines "
        "are complete",
        "Barretina et al. 2012; Ghandi et al. 2019; Li et al. 2019",
        f"{UNSTATED}; the data is given out for research",
        caveats=(
            "The choice of views, of tissues with ten or more lines, and of the 17 drugs tested "
            "most is this project's own."
        ),
        domain="biology",
    ),
    pinned(
        "us-politicians",
        "second_arena:us_politicians",
        "580 accounts, 2 classes; friend 581, retweet 581, mention 581, favorite 581, reply 581, "
        "tweets 300; 322 accounts are complete",
        "Xiao, Song, Xu, Ren & Sun 2020 (TIMME)",
        f"{UNSTATED}, and asks to be cited",
        caveats=(
            "The views of links have a column per account, so a hidden row still shows in the "
            "other rows. A gap is an account without activity of that kind, and no failed "
            "measurement."
        ),
        flawed=True,
        domain="social media",
    ),
    pinned(
        "politics-uk",
        "second_arena:politics_uk",
        "419 accounts, 5 classes; links_out 419, links_in 419, text 130; 402 accounts are complete",
        "Greene & Cunningham 2013; files by Yajima & Inokuchi 2020",
        "for non-commercial research",
        caveats=(
            "The two views of links are each other's transpose, so a hidden row still shows in the "
            "other. The host reduced the text. The smallest class has five accounts."
        ),
        flawed=True,
        domain="social media",
    ),
    pinned(
        "houston",
        "second_arena:houston",
        "2,832 pixels, 15 classes; hyperspectral 144, lidar 21",
        "University of Houston and NCALM, for the 2013 IEEE GRSS Data Fusion Contest; features by "
        "Hong et al. 2021",
        caveats=(
            "These are only the training pixels. They come from a few patches per class, so "
            "neighbours are near copies."
        ),
        domain="land cover",
    ),
    pinned(
        "hydraulic",
        "second_arena:hydraulic",
        "2,205 load cycles, 3 classes; ts1 60, ts2 60, ts3 60, ts4 60, vs1 60, se 60",
        "Helwig, Pignanelli & Schütze 2015",
        caveats=(
            "Its creators call these classes easy, and the four views of temperature are alike. "
            "Computed cooling figures are left out, since they nearly give the class."
        ),
        domain="sensors",
    ),
    pinned(
        "sib-200",
        "second_arena:sib_200",
        "1,004 sentences, 7 classes; eng 2248, deu 2074, spa 2363, rus 2283, ind 2101, swh 1972",
        "Adelani et al. 2023, from FLORES-200",
        "the hosting repository is under Apache-2.0; the text has its own terms",
        caveats=(
            "The counts and the choice of languages are this project's own. They are very sparse, "
            "and sentences of one article share words."
        ),
        domain="text",
    ),
    pinned(
        "urban-land-cover",
        "second_arena:urban_land_cover",
        "675 objects, 9 classes; scale20 21, scale40 21, scale60 21, scale80 21, scale100 21, "
        "scale120 21, scale140 21",
        "Johnson & Xie 2013",
        caveats="Neighbouring scales often hold the same values, so the views are partly copies.",
        domain="land cover",
    ),
    pinned(
        "scgem",
        "second_arena:scgem",
        "177 cells, 5 classes; expression 34, methylation 27",
        "Cheow et al. 2016; files by Demetci et al. 2022",
        caveats="The classes are stages of one process, and the genes were picked for it.",
        domain="biology",
    ),
    pinned(
        "pork-fat",
        "second_arena:pork_fat",
        "105 slices, 2 classes; raman 5667, fatty_acids 19",
        "Lyndgaard, Sørensen, van den Berg & Engelsen 2012",
        "the hosting repository is under Apache-2.0; the creators' terms are not known",
        caveats=(
            "The file does not name its classes, so that they are the layers of fat is inferred. "
            "The slices come from 16 pigs, and the spectra keep their baselines."
        ),
        domain="chemistry",
    ),
]
