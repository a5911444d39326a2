"""What the model page says."""

import pandas as pd

from aqlib.outages.findings.wording import share, with_interval
from aqlib.outages.models.backtest import FIRST_TRAINING_DAYS
from aqlib.outages.scoring.skill import ALL_BLOCKS, ONSETS
from aqlib.report.html import count
from aqlib.workspace import Workspace

MODELS = {
    "boosted": "Boosted classifier",
    "regressor": "Boosted regressor",
    "logistic": "Logistic",
    "persistence": "Persistence",
    "climatology": "Climatology",
}


class ModelFindings:
    """The tables of `outages.train_models`, as sentences and as rows to show."""

    def __init__(self, workspace: Workspace) -> None:
        self._settings, self._is_synthetic = workspace.settings.outages, workspace.is_synthetic
        self.folds = workspace.table("model_folds")
        self._scores = workspace.table("model_scores").set_index(["target", "model"])
        self.importance = workspace.table("model_importance")
        is_tested = self._scores["pr_auc"].notna().any()
        self.calibration = workspace.table("model_calibration")[: None if is_tested else 0]
        self.sweep = workspace.table("model_threshold_sweep")[: None if is_tested else 0]

    def answer(self) -> list[str]:
        """Return the headline and its details."""
        least, level = self._settings.ml.min_outage_days, share(self._settings.outage_threshold)
        need = f"{least} days on which some county had {level} or more of its customers out"
        if self.folds.empty:
            first = self._settings.ml.test_from
            days = f"from {first} on" if first else f"on more than {FIRST_TRAINING_DAYS} days"
            return [
                "No model was trained: too few days have both forecasts and outage data.",
                f"It needs both, for the same counties, {days}.",
            ]
        if self._scores.empty:
            most = count(self.folds["n_outage_days"].max(), "such day")
            return [
                "No model was trained: there are too few outages.",
                f"Training needs {need}, and calm ones too; the training period has {most}.",
            ]
        row = self._scores.loc[ALL_BLOCKS, "boosted"]
        if pd.isna(row["pr_auc"]):
            return [
                "The models cannot be judged yet: the test period has too few outages.",
                f"A test needs {need}; it has {row['n_outage_days']:.0f}.",
            ]
        if pd.isna(row["brier_skill_low"]):
            verdict = "The test period is too short to tell boosted trees from climatology"
        elif row["brier_skill_low"] > 0:
            verdict = "Boosted trees beat climatology on later days"
        else:
            verdict = "Boosted trees do not clearly beat climatology on later days"
        logistic = self._scores.loc[ALL_BLOCKS, "logistic"]
        return [
            f"{verdict}: Brier skill is {with_interval(row, 'brier_skill')}.",
            f"PR-AUC is {row['pr_auc']:.2f}, against {logistic['pr_auc']:.2f} for the logistic "
            f"baseline and {row['base_rate']:.3f} for guessing.",
            self._onsets(),
        ]

    def warnings(self) -> list[str]:
        """Return what limits the answer."""
        if self._is_synthetic:
            return ["These data are made up: they say nothing of skill on real outages."]
        return []

    def scores(self, *, onsets: bool = False) -> pd.DataFrame:
        """Return each model's scores on all blocks, or on onsets."""
        scored = self._scores.dropna(subset="pr_auc")
        target = ONSETS if onsets else ALL_BLOCKS
        rows = [
            {
                "Model": name,
                "Base rate": f"{row['base_rate']:.1%}",
                "PR-AUC": f"{row['pr_auc']:.3f}",
                "Brier skill": "0, the reference"
                if model == "climatology"
                else with_interval(row, "brier_skill"),
            }
            for model, name in MODELS.items()
            if (target, model) in scored.index
            for row in [scored.loc[target, model]]
        ]
        return pd.DataFrame(rows)

    def _onsets(self) -> str:
        if (ONSETS, "boosted") not in self._scores.dropna(subset="pr_auc").index:
            return "There are too few onsets to score them apart."
        row = self._scores.loc[ONSETS, "boosted"]
        return (
            f"On onsets alone, which decide where crews go, PR-AUC is {row['pr_auc']:.2f} against "
            f"{row['base_rate']:.3f}, and Brier skill {with_interval(row, 'brier_skill')}."
        )
