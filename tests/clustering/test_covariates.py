import numpy as np
import pandas as pd
import pytest
from scipy import stats

import imcbench
from imcbench import InputError
from imcbench.clustering.covariates.reading import read_covariates, without_covariates
from imcbench.clustering.covariates.survival import medians

IDS = [f"{number:03}" for number in range(120)]
LABELS = np.arange(120) % 3


@pytest.fixture
def clinical():
    rng = np.random.default_rng(0)
    columns = {
        "age": (50 + 8 * LABELS + rng.normal(0, 9, 120)).round(1),
        "sex": rng.choice(["féminin", "masculin"], 120),
        "months": rng.exponential(20 + 50 * (LABELS == 0)).round(),
        "died": rng.binomial(1, 0.7, 120),
    }
    return pd.DataFrame(columns, pd.Index(IDS, name="patient"))


def read(source, ids=IDS, **options):
    return read_covariates(source, ids, ("months", "died"), **options)


SAVED = {
    "shuffled.csv": lambda table, path: table.sample(frac=1, random_state=0).to_csv(path),
    "german.csv": lambda table, path: table.to_csv(path, sep=";", decimal=","),
    "excel.csv": lambda t, path: t.to_csv(path, encoding="utf-8-sig", lineterminator="\r\n"),
    "counter.csv": lambda table, path: table.reset_index().to_csv(path),
    "turned.tsv": lambda table, path: table.T.to_csv(path, sep="\t", index_label="attribute"),
    "words.csv": lambda t, path: t.assign(died=np.where(t.died, "Dead", "Alive")).to_csv(path),
    "book.xlsx": lambda table, path: table.to_excel(path),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_users_save_it_reads_like_the_frame(clinical, tmp_path, name):
    SAVED[name](clinical, tmp_path / name)
    found = read(tmp_path / name)
    assert found.table.astype(object).equals(clinical[["age", "sex"]].astype(object))
    np.testing.assert_array_equal(found.follow_up, clinical[["months", "died"]])


def test_samples_without_ids_pair_by_position_and_never_with_a_counter(clinical, tmp_path):
    (frame := clinical.reset_index(drop=True)).to_csv(tmp_path / "c.csv")
    for source in frame, tmp_path / "c.csv":
        found = read(source, [str(number) for number in range(1, 121)])
        assert found.table.age.tolist() == clinical.age.tolist() and "position" in found.notes[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.rename(columns={"months": "month"}), "Unknown covariate 'months'. Did you"),
        (
            lambda t: t.assign(months=-1),
            "'-1' for sample '000'. A time cannot be negative .* 120 of",
        ),
        (lambda t: t.assign(months="lost"), "'lost' for sample '000'. A time must be a number"),
        (lambda t: t.assign(died=t.died + 1), "'died' is '2' for .* binary.* Recode its 1 and 2"),
        (lambda t: t.assign(died=np.nan), "no sample has both"),
        (lambda t: t.assign(age="1,234"), "--decimal"),
        (lambda t: t.rename(index="p{}".format), "No ID .* matches a sample: .*'p000'.*'000'"),
        (lambda t: t.rename(index={"001": "000"}), "the ID '000' twice"),
    ],
)
def test_bad_input_gets_one_line_with_its_cause(clinical, change, message):
    with pytest.raises(InputError, match=message) as error:
        read(change(clinical))
    assert "\n" not in str(error.value)


def test_unmatched_ids_and_gaps_are_counted(clinical):
    clinical.loc[IDS[20:25], ["age", "months"]] = -99
    found = read(clinical.rename(index={name: f"q{name}" for name in IDS[:10]}), na_values=-99)
    assert "110 of the 120 samples found; 10 not found, such as '000'" in found.notes[0]
    assert "10 of its IDs are no sample" in found.notes[0] and "out 15 samples" in found.notes[1]
    missing = found.associations(LABELS).set_index("covariate").missing
    assert missing.to_dict() == {"age": 15, "sex": 10} and found.log_rank(LABELS).n_samples == 105


def test_each_kind_of_covariate_gets_its_test(clinical):
    ages = clinical.age.astype(str).where(np.arange(120) > 0, "unknown")
    more = clinical.assign(code=LABELS, kit=[f"k{name}" for name in IDS], one="x", ages=ages)
    table = read(more).associations(LABELS).set_index("covariate")
    assert table.p.age == stats.kruskal(*(clinical.age[c == LABELS] for c in range(3))).pvalue
    assert table.p.sex == pytest.approx(stats.chi2_contingency(pd.crosstab(more.sex, LABELS))[1])
    assert table.effect.code == pytest.approx(1) and table.effect.sex < 0.2
    assert table.fdr.code == pytest.approx(3 * table.p.code, abs=0)
    assert table.p[["kit", "one", "ages"]].isna().all() and "'unknown'" in table.test.ages


def test_small_counts_get_the_exact_p():
    frame = pd.DataFrame({"mutated": list("yyynnnnn")}, list("abcdefgh"))
    [p] = read_covariates(frame, list("abcdefgh")).associations(np.arange(8) // 4).p
    assert p == pytest.approx(stats.fisher_exact([[3, 1], [0, 4]]).pvalue, abs=0.015)


def test_a_batch_that_explains_even_one_cluster_is_doubted(clinical):
    labels, shuffled = np.arange(120) % 6, np.random.default_rng(0).integers(20, size=120)
    plate = np.where(labels == 5, 99, shuffled % 12)
    covariates = read(clinical.assign(plate=plate, batch=shuffled, kit=labels // 3))
    kit, plate = sorted(covariates.doubts(labels), reverse=True)
    assert "repeat 'kit'" in kit and "batch 'plate'" in plate
    assert covariates.doubts(np.zeros(120, int)) == []


def test_survival_agrees_with_scipy(clinical):
    labels = (LABELS > 0).astype(int)
    covariates = read(clinical)
    groups = [
        stats.CensoredData.right_censored(group.months, group.died == 0)
        for _, group in clinical.groupby(labels)
    ]
    test, expected = covariates.log_rank(labels), stats.logrank(*groups)
    assert (test.statistic, test.p) == pytest.approx((expected.statistic**2, expected.pvalue))
    assert test.p < 0.01 and test.df == 1 and not test.few_events
    for cluster, curve in covariates.survival(labels).groupby("cluster"):
        expected = stats.ecdf(groups[cluster]).sf.evaluate(curve.time)
        np.testing.assert_allclose(curve.survival, expected, atol=1e-12)
        assert curve.at_risk.iloc[0] == len(groups[cluster]) == sum(curve.events + curve.censored)


def trial():
    """With many ties. The tests' values for it are those of survival 3.5-3 in R."""
    i = np.arange(120)
    age = 40 + i * 37 % 41 + 3 * LABELS
    months = np.floor(i * 53 % 97 * 60 / age / (1 + LABELS))
    stage = np.array(list("abc"))[i * 7 % 11 % 3]
    columns = {"age": age, "stage": stage, "months": months, "died": (i * 13 % 10 < 7) * 1}
    return pd.DataFrame(columns, IDS)


def test_hazard_ratios_agree_with_r():
    covariates = read(trial()).adjusted("age, stage")
    table = covariates.hazard_ratios(LABELS).query("not reference")
    expected = [
        [3.5898594, 1.8883748, 6.8244347, 9.6372691e-05],
        [7.5477151, 3.7258754, 15.2898305, 2.0030493e-08],
        [15.585159, 7.0877752, 34.269875, 8.4163402e-12],
        [57.827174, 21.5736172, 155.003307, 7.2942986e-16],
    ]
    np.testing.assert_allclose(table[["hazard_ratio", "lower", "upper", "p"]], expected, rtol=1e-4)
    assert table.adjusted.tolist() == [False, False, True, True]
    [lines] = covariates.survival_lines(LABELS)
    assert "for age, stage: cluster 1 against cluster 0, 15.59 (95% CI 7.09 to 34.27);" in lines


def test_bands_and_medians_agree_with_r():
    curves = read(trial()).survival(LABELS)
    bands = curves.query("time == 10")[["lower", "upper"]]
    expected = [[0.78138437, 0.97472751], [0.68713074, 0.92753877], [0.56779353, 0.85024228]]
    np.testing.assert_allclose(bands, expected)
    found = medians(curves)[["median", "lower", "upper"]].to_numpy().tolist()
    assert found == [[64, 34, 80], [29, 17, 35], [16, 12, 21]]


def test_no_median_rests_on_the_last_few_samples():
    died = np.where(LABELS == 0, 1, (LABELS == 1) & (np.arange(120) > 112))
    table = medians(read(trial().assign(months=np.arange(120), died=died)).survival(LABELS))
    assert table.reached.tolist() == [True, True, False]
    np.testing.assert_array_equal(table["median"], [57, np.nan, np.nan])


def test_a_ratio_of_zero_or_infinity_or_one_that_a_covariate_repeats_is_not_given():
    def ratios(frame, *adjust):
        covariates = read(frame).adjusted(adjust)
        return covariates.hazard_ratios(LABELS).tail(3).hazard_ratio.notna().tolist()

    frame = trial()
    assert ratios(frame.assign(died=frame.died * (LABELS > 0))) == [False, False, True]
    first = frame.assign(months=np.where(LABELS == 2, 0, frame.months + 1))
    assert ratios(first) == ratios(frame.assign(kit=LABELS == 2), "kit") == [False, True, False]
    assert ratios(frame.assign(days=365 * frame.age), "age", "days") == [False, True, True]


@pytest.mark.parametrize(
    ("names", "message"),
    [("agee", "Did you mean 'age'"), ("died", "part of --survival"), ("kit", "120 different")],
)
def test_what_cannot_be_adjusted_for_is_refused(clinical, names, message):
    with pytest.raises(InputError, match=message):
        read(clinical.assign(kit=[f"k{name}" for name in IDS])).adjusted(names)


def test_an_impossible_time_leaves_its_sample_out_by_name(clinical):
    without = read(clinical.drop("007")).log_rank(LABELS)
    clinical.loc["007", "months"] = -0.2
    found = read(clinical)
    assert found.log_rank(LABELS) == without and without.n_samples == 119
    assert "'months' is negative or infinite: '007' (-0.2)." in found.doubts(LABELS)[0]


def test_each_covariate_is_tested_once(clinical, monkeypatch):
    tested, kruskal = [], stats.kruskal
    monkeypatch.setattr(stats, "kruskal", lambda *groups: tested.append(1) or kruskal(*groups))
    covariates = read(clinical)
    covariates.doubts(LABELS)
    changed = covariates.associations(LABELS)
    changed["p"] = 1
    assert covariates.associations(LABELS).p.min() < 0.01 and len(tested) == 1


def test_no_p_is_zero():
    ids, labels = list(map(str, range(4000))), np.arange(4000) // 2000
    frame = pd.DataFrame({"kit": labels, "months": np.arange(4000), "died": 1}).assign(id=ids)
    covariates = read(frame, ids)
    assert covariates.associations(labels).p[0] > 0 and covariates.log_rank(labels).p > 0
    assert "p < 1e-300" in str(covariates.log_rank(labels))


def test_a_tiny_p_is_not_rounded_to_zero(clinical):
    labels = (LABELS > 0).astype(int)
    months = np.arange(120) + 200 * labels
    test = read(clinical.assign(months=months, died=1)).log_rank(labels)
    expected = stats.logrank(months[labels == 0], months[labels == 1]).pvalue
    assert 0 < expected < 1e-20 and test.p == pytest.approx(expected, rel=1e-9, abs=0)


def test_a_time_span_counts_in_days(clinical):
    spans = pd.to_timedelta(12 * clinical.months.mask(LABELS == 0), "h")
    found = read(clinical.assign(months=spans, died=clinical.died == 1)).follow_up
    np.testing.assert_array_equal(found.months, clinical.months.mask(LABELS == 0) / 2)
    np.testing.assert_array_equal(found.died, clinical.died)


def test_a_doubtful_comma_is_read_as_the_other_columns_show(clinical):
    found = read(clinical.assign(age="1,234", dose="0,5"))
    assert set(found.table.age) == {1.234}


def test_survival_with_nothing_to_compare(clinical):
    assert read(clinical).log_rank(np.zeros(120, int)) is None
    assert read(clinical.assign(months=1, died=1)).log_rank(LABELS) is None
    alive = read(clinical.assign(died=0))
    assert alive.log_rank(LABELS) is None and (alive.survival(LABELS).survival == 1).all()
    assert "No sample had the event 'died'" in alive.survival_lines(LABELS)[0]
    assert alive.hazard_ratios(LABELS).hazard_ratio.isna().all()
    clinical["months"] += 1
    clinical.loc[LABELS == 2, ["months", "died"]] = 0
    assert read(clinical).log_rank(LABELS).df == 1


def test_covariates_inside_the_folder_are_no_view(clinical, tmp_path):
    clinical[["age"]].to_csv(tmp_path / "rna.csv")
    clinical[["age", "died"]].to_csv(file := tmp_path / "clinical.csv")
    data = imcbench.load(tmp_path, **without_covariates(tmp_path, file, {}))
    assert data.view_names == ["rna"]
    with pytest.raises(InputError, match="cannot also be"):
        without_covariates(tmp_path, file, {"views": "rna,clinical"})
    with pytest.raises(InputError, match="--columns"):
        without_covariates(file, file, {})


def test_the_id_pattern_holds_for_the_covariates_too(clinical):
    found = read(clinical.rename(index="{}-01A".format), id_pattern="^...")
    assert found.table.age.equals(clinical.age)


def test_two_codings_or_cases_of_a_word_are_one_category(clinical):
    clinical.loc[IDS[:2], "sex"] = ["fe\u0301minin", "Féminin"]
    with pytest.warns(match="'Féminin' is read as 'féminin'"):
        assert set(read(clinical).table.sex) == {"féminin", "masculin"}


@pytest.mark.parametrize("spelling", ["X{}", "{}-01A", "{}.1"])
def test_covariates_are_joined_on_ids_that_match_one_to_one(clinical, spelling):
    found = read(
        clinical.rename(index=lambda name: spelling.format(f"{name}a")), [f"{n}a" for n in IDS]
    )
    assert found.table.age.tolist() == clinical.age.tolist()


def test_comments_words_and_codes_are_read_as_in_a_view(clinical, tmp_path):
    saved = clinical.astype(object)
    saved.loc[IDS[:2], "age"], saved.loc[IDS[2], "months"] = ["[Not Available]", -999], -999
    above = "#Patient\tAge\tSex\tMonths\tDied\n#STRING" + "\tNUMBER" * 4 + "\n#1" + "\t1" * 4 + "\n"
    (tmp_path / "c.txt").write_text(above + saved.to_csv(sep="\t"))
    with pytest.warns(match="-999 lies far outside"):
        found = read(tmp_path / "c.txt")
    np.testing.assert_array_equal(found.table.age, [np.nan, np.nan, *clinical.age[2:]])
    assert found.follow_up.months.isna().tolist() == [name == IDS[2] for name in IDS]
