"""Which features drive the model over a sample of rows, by SHAP and by LIME."""

import numpy as np
import pandas as pd

from evenhand.analyses.explain.local import fit_locally
from evenhand.analyses.explain.masker import Pool, pooled_count
from evenhand.analyses.explain.result import GlobalLime, GlobalShap, Importance, Swarm
from evenhand.analyses.explain.rows import cells
from evenhand.analyses.explain.setting import Setting, spread
from evenhand.analyses.explain.shapley import shapley_values
from evenhand.data.domain import Feature, Quantity

COALITIONS = 32
_PLOTTED_ROWS = 150
_PLOTTED_FEATURES = 10
_SWARM_BINS = 60


def global_shap(setting: Setting, count: int | None) -> GlobalShap:
    features, random = setting.features, np.random.default_rng(setting.seed)
    count = count or int(np.clip(4500 // len(setting.domain.features), 30, 300))
    chosen = spread(setting.pool_outputs, count, random)
    rows, background = setting.pool.iloc[chosen], len(setting.background)
    masker = setting.masker(setting.background, rows)
    values, explainer, noise = shapley_values(masker, background, COALITIONS, setting.seed)
    plotted = spread(masker.own[background:], _PLOTTED_ROWS, random)
    if setting.pool_clusters is not None:  # A point is a person, so that a bin of several hides each of them.
        plotted = plotted[~pd.Series(setting.pool_clusters[chosen[plotted]]).duplicated()]
    order = np.argsort(-np.abs(values).mean(axis=0), kind="stable")
    leading = [(it, at) for at in order if not isinstance(it := features[at], Pool)][:_PLOTTED_FEATURES]
    return GlobalShap(
        features=_ranked(features, values),
        explainer=explainer,
        noise=round(noise, 4),
        base_value=masker.own[:background].mean(),
        n=len(rows),
        background=background,
        background_rows=sorted(setting.background.index),
        plotted_rows=rows.index[plotted].tolist(),
        swarms=[_swarm(it, rows.iloc[plotted], values[plotted, at], np.ptp(values)) for it, at in leading],
    )


def global_lime(setting: Setting, count: int) -> GlobalLime:
    masker = setting.masker(setting.pool)
    rows = spread(setting.pool_outputs, count, np.random.default_rng(setting.seed))
    fits = [fit_locally(masker, len(setting.pool), row, setting.seed) for row in rows]
    judged = [fit.r2 for fit in fits if fit.r2 is not None]
    return GlobalLime(
        features=_ranked(masker.features, np.array([fit.weights for fit in fits])),
        n=len(fits),
        mean_r2=float(np.mean(judged)) if judged else None,
        poor_fits=sum(fit.poor for fit in fits),
    )


def _ranked(features: list[Feature | Pool], values: np.ndarray) -> list[Importance]:
    found = [
        Importance(name=it.name, mean_abs=mean, pooled=pooled_count(it))
        for it, mean in zip(features, np.abs(values).mean(axis=0), strict=True)
    ]
    return sorted(found, key=lambda feature: (feature.pooled, -feature.mean_abs))


def _swarm(feature: Feature, rows: pd.DataFrame, values: np.ndarray, extent: float) -> Swarm:
    numeric = isinstance(feature, Quantity)
    ranks = pd.Series(feature.encode(rows) if numeric else np.full(len(rows), np.nan)).rank()
    shades = ((ranks - ranks.min()) / (ranks.max() - ranks.min())).round(2)
    return Swarm(
        name=feature.name,
        numeric=numeric,
        values=cells(feature, rows),
        shap=[float(f"{value:.4g}") for value in values],
        shade=[None if np.isnan(shade) else shade for shade in shades],
        offset=_offsets(values, extent).round(2).tolist(),
    )


def _offsets(values: np.ndarray, extent: float) -> np.ndarray:
    """Points that would overlap step outwards, to either side in turn."""
    bins = np.floor(values * _SWARM_BINS / (extent or 1))
    turn = pd.Series(bins).groupby(bins).cumcount().to_numpy()
    steps = (turn + 1) // 2 * np.where(turn % 2, 1, -1)
    return steps / max(np.abs(steps).max(), 5)
