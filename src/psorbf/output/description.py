"""`description.txt`: what a run did, as a paragraph for a paper, made from its report alone."""

import re
from collections.abc import Iterator

from psorbf.output.figures.chart import number, scored_value
from psorbf.output.forecasts import as_ranges
from psorbf.output.report import Report
from psorbf.output.scores import score_name, score_of
from psorbf.phrases import phrase

DESCRIPTION_NAME = "description.txt"
QUOTED_SCORES = {"classification": ("accuracy", "macro_f1"), "regression": ("r2", "rmse", "mae")}
MOST_TARGETS = 6  # whose scores are quoted
# {J} and {C} follow the title of an article and of a conference paper, for the marks of GB/T 7714.
REFERENCES = {
    "broomhead": "Broomhead D S, Lowe D. Multivariable functional interpolation and adaptive "
    "networks{J}. Complex Systems, 1988, 2(3): 321-355.",
    "cai": "Cai J, Ye W. RBF neural network training based on MQPSO-LQPSO{J}. Modern Electronics "
    "Technique, 2010(4): 157-159.",
    "chen": "Chen S, Cowan C F N, Grant P M. Orthogonal least squares learning algorithm for "
    "radial basis function networks{J}. IEEE Transactions on Neural Networks, 1991, 2(2): 302-309.",
    "deb": "Deb K, Pratap A, Agarwal S, et al. A fast and elitist multiobjective genetic "
    "algorithm: NSGA-II{J}. IEEE Transactions on Evolutionary Computation, 2002, 6(2): 182-197.",
    "kennedy": "Kennedy J, Eberhart R. Particle swarm optimization{C}Proceedings of the IEEE "
    "International Conference on Neural Networks, 1995, 4: 1942-1948.",
    "lei": "Lei J, G'Sell M, Rinaldo A, et al. Distribution-free predictive inference for "
    "regression{J}. Journal of the American Statistical Association, 2018, 113(523): 1094-1111.",
    "mirjalili": "Mirjalili S, Mirjalili S M, Lewis A. Grey wolf optimizer{J}. Advances in "
    "Engineering Software, 2014, 69: 46-61.",
    "sun": "Sun J, Feng B, Xu W. Particle swarm optimization with particles having quantum "
    "behavior{C}Proceedings of the Congress on Evolutionary Computation, 2004, 1: 325-331.",
    "wang": "Wang J, Zhou Y. Quantum-behaved particle swarm optimization with generalized local "
    "search operator for global optimization{C}ICIC 2007. Berlin: Springer, 2007: 851-860.",
    "williams": "Williams C K I, Seeger M. Using the Nyström method to speed up kernel machines{C}"
    "Advances in Neural Information Processing Systems 13, 2001: 682-688.",
}
CITATION = re.compile(r"\[@(\w+)\]")


def description(report: Report) -> str:
    """In the current language, with its references numbered in the order of citing."""
    space = phrase("description.space")
    parts = (_data(report), _network(report), _search(report), _outcome(report))
    text = space.join(sentence for part in parts for sentence in part)
    cited = list(dict.fromkeys(CITATION.findall(text)))
    text = CITATION.sub(lambda match: f"{space}[{cited.index(match[1]) + 1}]", text)
    marks = {"J": phrase("description.journal"), "C": phrase("description.proceedings")}
    listed = (f"[{n}] {REFERENCES[key].format(**marks)}" for n, key in enumerate(cited, 1))
    return "\n".join([text, "", phrase("description.references"), *listed, ""])


def _data(report: Report) -> Iterator[str]:
    data, config = report["data"], report["config"]
    if forecast := report["forecast"]:
        yield phrase("description_forecast.series", rows=data["rows"], horizon=forecast["horizon"])
    else:
        counts = {key: _counted(key, len(data[key])) for key in ("features", "targets")}
        task = report["task"]
        yield phrase(
            f"description.{task}", rows=data["rows"], outputs=len(data["classes"]), **counts
        )
    split = data["split"] if data["test_rows"] else "none"
    if split == "random" and data["classes"]:
        split = "stratified"
    yield phrase(f"description_split.{split}", train=data["train_rows"], test=data["test_rows"])
    if forecast:
        yield from _lag_table(forecast)
    elif count := data.get("missing_values"):  # earlier reports have neither of these
        modes = phrase("description.modes") * bool(data["categorical"])
        yield phrase("description.filled", count=count, modes=modes)
    if data.get("categorical"):
        yield phrase("description.one_hot")
    yield phrase(f"description_scaling.{data['scaling']}")
    if data["components"]:
        yield phrase("description.pca", count=data["components"])
    if config["class_weight"]:
        yield phrase("description.class_weight")


def _counted(things: str, count: int) -> str:
    return phrase(f"description.{things.removesuffix('s') if count == 1 else things}", count=count)


def _lag_table(forecast: Report) -> Iterator[str]:
    comma = phrase("figure.comma")
    if forecast["filled_rows"]:
        yield phrase("description_forecast.gaps", count=forecast["filled_rows"])
    if not forecast["is_plain"]:
        if forecast["power"] != 1:
            yield phrase("description_forecast.power", power=forecast["power"])
        seasons = comma.join(f"{each:g}" for each in forecast["seasons"])
        parts = phrase("description_forecast.seasons", lengths=seasons) * bool(seasons)
        parts += phrase("description_forecast.cycle") * bool(forecast["cycle"])
        yield phrase("description_forecast.linear", parts=parts)
    lags = (
        phrase("description_forecast.lags", name=name, lags=as_ranges(each))
        for name, each in forecast["lags"].items()
    )
    kind = "values" if forecast["is_plain"] else "changes"
    yield phrase(f"description_forecast.{kind}", lags=comma.join(lags), rows=forecast["table_rows"])
    if forecast["known"]:
        yield phrase("description_forecast.known", names=comma.join(forecast["known"]))


def _network(report: Report) -> Iterator[str]:
    network = report["network"]
    weights = phrase(f"description_network.{report['config']['evolved']['weights']}")
    yield phrase(f"description_network.{network['kind']}", weights=weights)
    if "groups" in network:
        yield from _groups(report)


def _groups(report: Report) -> Iterator[str]:
    network, groups = report["network"], report["network"]["groups"]
    distances = [phrase(f"description_distance.{group['distance']}") for group in groups]
    shares = phrase("figure.comma").join(
        phrase("description_network.group", distance=distance, share=group["share"])
        for distance, group in zip(distances, groups, strict=True)
    )
    kind = "blend" if len(groups) > 1 else "lone"
    yield phrase(f"description_network.{kind}", groups=shares, distance=distances[0])
    if len(groups) > 1:
        yield phrase("description_network.nested")
    if any("linear" in group for group in groups):
        yield phrase("description_network.linear_term")
    rows = report["forecast"]["table_rows"] if report["forecast"] else report["data"]["train_rows"]
    if any(group["neurons"] < rows for group in groups):
        yield phrase("description.nystrom")
    elif report["task"] == "classification" and report["format"] > 1:
        yield phrase("description_network.hinge")
    if share := network.get("linear_share"):
        yield phrase("description_network.linear_model", share=share, rest=1 - share)


def _search(report: Report) -> Iterator[str]:
    search, network = report["search"], report["network"]
    spread = number(search["best"]["spread"])
    if restarts := search["restarts"]:
        objective = score_of(search["objective"])
        yield phrase(
            "description.search",
            tuned=phrase(f"description_tuned.{network['kind']}"),
            optimizer=phrase(f"description_optimizer.{search['optimizer']}"),
            size=search["swarm_size"],
            iterations=search["iterations"],
            evaluations=search["evaluations"],
            start=phrase("description.scanned" if report["scan"] else "description.unscanned"),
            fitness=phrase(f"description_fitness.{objective}", validation=_validation(report)),
        )
    else:
        yield phrase("description.fixed", spread=spread)
    if len(restarts) > 1:
        yield phrase("description.restarts", count=len(restarts))
    if any(restart["polished"] for restart in restarts):
        yield phrase("description.polished")
    if search["finalists"]:
        yield phrase("description.finalists", count=len(search["finalists"]))
    size = "spread" if restarts and not network.keys() & {"groups", "units"} else "size"
    yield phrase(f"description.{size}", neurons=network["neurons"], spread=spread)


def _validation(report: Report) -> str:
    data, repeats = report["data"], report["config"]["repeats"]
    kind = "loo" if data["folds"] == data["train_rows"] else data["cv_split"]
    text = phrase(f"description_validation.{kind}", folds=data["folds"])
    if repeats > 1 and kind in ("random", "group"):
        return phrase("description_validation.repeated", validation=text, repeats=repeats)
    return text


def _outcome(report: Report) -> Iterator[str]:
    metrics, forecast = report["metrics"], report["forecast"]
    if forecast and not forecast["is_plain"]:
        shares = forecast["network_share"]
        blend = "blend" if any(shares) else "unused"
        yield phrase(f"description_forecast.{blend}", share=sum(shares) / len(shares))
    if test := metrics["test"] or {}:
        yield from _scored("test", test, report["task"])
    if count := test.get("repeated_rows"):
        yield phrase("description.repeated", count=count)
    if forecast and test:
        naive, linear = (
            scored_value("rmse", metrics[key]["rmse"]) for key in ("persistence", "linear")
        )
        yield phrase("description_forecast.scores", persistence=naive, linear=linear)
    if ends := test.get("accuracy_interval"):
        yield phrase("description.wilson", low=ends[0], high=ends[1])
    if (coverage := test.get("coverage")) is not None:
        level = 100 * report["config"]["interval"]
        yield phrase(
            f"description{'_forecast' * bool(forecast)}.intervals", level=level, coverage=coverage
        )
    if metrics["cv"]:
        kind = "corrected" if report["search"]["restarts"] else "cv"
        yield from _scored(kind, metrics["cv"], report["task"])
    elif not test:
        yield phrase("description.unscored")
    if report["network"]["refitted"]:
        yield phrase("description.refitted")
    yield phrase("description.software", version=report["version"], seed=report["seed"])


def _scored(kind: str, metrics: Report, task: str) -> Iterator[str]:
    """Errors of targets in different units have no meaningful mean, so each has its own."""
    targets = metrics.get("per_target", {})
    names = ("r2",) if targets else QUOTED_SCORES[task]
    yield phrase(f"description.{kind}", scores=_scores(metrics, names))
    if targets:
        yield phrase("description.averaged")
    if kind == "test" and len(targets) <= MOST_TARGETS:
        for name, each in targets.items():
            scores = _scores(each, QUOTED_SCORES[task])
            yield phrase("description.of_target", name=name, scores=scores)


def _scores(metrics: Report, names: tuple[str, ...]) -> str:
    return phrase("figure.comma").join(
        phrase("description.score", name=score_name(name), value=scored_value(name, metrics[name]))
        for name in names
        if metrics[name] is not None or len(names) == 1
    )
