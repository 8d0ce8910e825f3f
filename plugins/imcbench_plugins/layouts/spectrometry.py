"""Proteins and metabolites. These programs write 0 for what they could not quantify."""

from imcbench import Layout

LAYOUTS = [
    Layout(
        name="maxquant",
        summary="MaxQuant's proteinGroups.txt, without decoys and contaminants",
        header=r"Protein.IDs\tMajority|(?=.*\bProtein.IDs\b).*\b(LFQ.|Reporter.)?intensity.\w",
        id_column="Protein.IDs",
        companions=r"(evidence|msms|\w+Scans|(all|modificationSpecific)?[pP]eptides|parameters"
        r"|summary|\w+Features|libraryMatch|mzRange|.*Sites|experimentalDesignTemplate)\.txt",
        values={
            "lfq": "LFQ.intensity.(.+)",
            # With several plexes, the channels' sums come first. They have no name after them.
            "reporter": r"Reporter.intensity.corrected.(\d+[ .].+)",
            "channels": r"Reporter.intensity.corrected.(\d+)",
            # Older versions leave the word "corrected" out.
            "older-reporter": r"Reporter.intensity.(\d+[ .].+)",
            "older-channels": r"Reporter.intensity.(\d+)",
            "ratio": "Ratio.H.L.normalized.(.+)",  # SILAC, where Intensity L and H are no samples
            "intensity": "Intensity.(.+)",
            "ibaq": "iBAQ.(?!peptides$)(.+)",
        },
        rows=["(?!REV__|CON__).*"],
        flags="Reverse|Decoy|(Potential.c|C)ontaminant|Only.identified.by.site",
        kind="intensities",
        zeros="gaps",
    ),
    Layout(
        name="fragpipe",
        summary="FragPipe's combined_protein.tsv, without contaminants",
        header=r"(Protein.Group\tSubGroup\t)?Protein\tProtein.ID\t",
        companions=r"combined_(ion|peptide|modified_peptide|site_.*)\.tsv|reprint\..*|filelist_.*"
        r"|log_.*|MSstats\.csv|(experiment_annotation|sdrf)\.tsv",
        id_column="Protein",
        values={
            "maxlfq": "(.+).MaxLFQ.Intensity",
            "intensity": "(.+?)(?<!.MaxLFQ|.Unique)(?<!.Total)(?:.Razor)?.Intensity",
        },
        rows=["(?!rev_|contam_).*"],
        kind="intensities",
        zeros="gaps",
    ),
    Layout(
        name="fragpipe-tmt",
        summary="FragPipe's TMT-Integrator reports: the abundances, or else the ratios",
        header=r"Index\t.*\bReferenceIntensity\t",
        companions=r"ratio_.*\.tsv",
        annotations=r"NumberPSM|(Mapped.|Indistinguishable.)?(Gene|Protein)s?(.?ID|.Description)?"
        r"|Peptide|Assigned.Modification|SequenceWindow|Start|End|Max\w+Prob|Spectrum.Number"
        r"|Entry.Name|Organism|ReferenceIntensity|RefInt_.*",
    ),
    Layout(
        name="dia-nn",
        summary="DIA-NN's pg_matrix.tsv, or else its other matrices",
        header=r"Protein.Group\t(Protein.Ids\t)?Protein.Names\tGenes\t|Genes\tN.Sequences\t",
        companions=r"report(-lib|-first-pass.*)?\.(tsv|parquet)|.*\.(stats|protein_description)\.tsv"
        r"|.*\.(pr|gg|unique_genes)_matrix\.tsv|.*\.(log|manifest)\.txt",
        id_column="Precursor.Id",
        annotations=r"Protein\.\w+|Genes|First.Protein.Description|N.(Proteotypic.)?Sequences"
        r"|Proteotypic|\w+\.Sequence|Precursor.Charge",
        kind="intensities",
        zeros="gaps",
    ),
    Layout(
        name="mzmine",
        summary="MZmine's feature list, in the legacy or the modular CSV export",
        header=r"(.*\t)?row.(m.z|retention.time)\t|id\t.*\tdatafile:",
        id_column="row.ID|id",
        values={
            "area": "(.+.Peak.area)",
            "height": "(.+.Peak.height)",
            "modular-area": "datafile:(.+):area",
            "modular-height": "datafile:(.+):height",
            "plain": "(?!row.)(.+)",
        },
        kind="intensities",
        zeros="gaps",
    ),
]
