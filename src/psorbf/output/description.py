"""`description.txt`: what a run did, as a paragraph for a paper, made from its report alone."""

import re
from collections.abc import Iterator

from psorbf.networks.problem import Criterion
from psorbf.output.forecasts import as_ranges
from psorbf.output.report import Report
from psorbf.output.scores import format_number, format_score, score_name
from psorbf.phrases import phrase

DESCRIPTION_NAME = "description.txt"
QUOTED_SCORES = {"classification": ("accuracy", "macro_f1"), "regression": ("r2", "rmse", "mae")}
REFERENCES = {
    "broomhead": "Broomhead D S, Lowe D. Multivariable functional interpolation and adaptive "
    "networks. Complex Systems, 1988, 2(3): 321-355.",
    "cai": "Cai J, Ye W. RBF neural network training based on MQPSO-LQPSO. Modern Electronics "
    "Technique, 2010(4): 157-159.",
    "chen": "Chen S, Cowan C F N, Grant P M. Orthogonal least squares learning algorithm for "
    "radial basis function networks. IEEE Transactions on Neural Networks, 1991, 2(2): 302-309.",
    "deb": "Deb K, Pratap A, Agarwal S, et al. A fast and elitist multiobjective genetic "
    "algorithm: NSGA-II. IEEE Transactions on Evolutionary Computation, 2002, 6(2): 182-197.",
    "kennedy": "Kennedy J, Eberhart R. Particle swarm optimization. Proceedings of the IEEE "
    "International Conference on Neural Networks, 1995, 4: 1942-1948.",
    "lei": "Lei J, G'Sell M, Rinaldo A, et al. Distribution-free predictive inference for "
    "regression. Journal of the American Statistical Association, 2018, 113(523): 1094-1111.",
    "mirjalili": "Mirjalili S, Mirjalili S M, Lewis A. Grey wolf optimizer. Advances in "
    "Engineering Software, 2014, 69: 46-61.",
    "sun": "Sun J, Feng B, Xu W. Particle swarm optimization with particles having quantum "
    "behavior. Proceedings of the Congress on Evolutionary Computation, 2004, 1: 325-331.",
    "wang": "Wang J, Zhou Y. Quantum-behaved particle swarm optimization with generalized local "
    "search operator for global optimization. ICIC 2007. Berlin: Springer, 2007: 851-860.",
    "williams": "Williams C K I, Seeger M. Using the Nyström method to speed up kernel machines. "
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
    listed = (f"[{number}] {REFERENCES[key]}" for number, key in enumerate(cited, 1))
    return "\n".join([text, "", phrase("description.references"), *listed, ""])


def _data(report: Report) -> Iterator[str]:
    data, config = report["data"], report["config"]
    features, outputs = len(data["features"]), len(data["classes"] or data["targets"])
    task = report["task"]
    if forecast := report["forecast"]:
        yield phrase("description_forecast.series", rows=data["rows"], horizon=forecast["horizon"])
    else:
        yield phrase(f"description.{task}", rows=data["rows"], features=features, outputs=outputs)
    split = data["split"] if data["test_rows"] else "none"
    if split == "random" and data["classes"]:
        split = "stratified"
    yield phrase(f"description_split.{split}", train=data["train_rows"], test=data["test_rows"])
    if forecast:
        yield from _lag_table(forecast)
    yield phrase(f"description_scaling.{data['scaling']}")
    if data["components"]:
        yield phrase("description.pca", count=data["components"])
    if config["class_weight"]:
        yield phrase("description.class_weight")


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
    if report["search"]["restarts"]:
        yield phrase("description_network.nested")
    if any("linear" in group for group in groups):
        yield phrase("description_network.linear_term")
    if share := network.get("linear_share"):
        yield phrase("description_network.linear_model", share=share)
    rows = report["forecast"]["table_rows"] if report["forecast"] else report["data"]["train_rows"]
    if any(group["neurons"] < rows for group in groups):
        yield phrase("description.nystrom")
    elif report["task"] == "classification" and report["format"] > 1:
        yield phrase("description_network.hinge")


def _search(report: Report) -> Iterator[str]:
    search, network = report["search"], report["network"]
    spread = format_number(search["best"]["spread"])
    if restarts := search["restarts"]:
        objective = Criterion(search["objective"]).name.lower()
        yield phrase(
            "description.search",
            tuned=phrase(f"description_tuned.{network['kind']}"),
            optimizer=phrase(f"description_optimizer.{search['optimizer']}"),
            size=search["swarm_size"],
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
    splits = [split for split in ("test", "cv") if metrics[split]]
    for split in splits:
        yield phrase(f"description.{split}", scores=_scores(metrics[split], report["task"]))
    if not splits:
        yield phrase("description.unscored")
    elif len(report["data"]["targets"]) > 1 and not report["data"]["classes"]:
        yield phrase("description.averaged")
    test = metrics["test"] or {}
    if forecast and test:
        naive, linear = (
            format_score("rmse", metrics[key]["rmse"]) for key in ("persistence", "linear")
        )
        yield phrase("description_forecast.scores", persistence=naive, linear=linear)
    if ends := test.get("accuracy_interval"):
        yield phrase("description.wilson", low=ends[0], high=ends[1])
    if (coverage := test.get("coverage")) is not None:
        level = 100 * report["config"]["interval"]
        yield phrase(
            f"description{'_forecast' * bool(forecast)}.intervals", level=level, coverage=coverage
        )
    if report["network"]["refitted"]:
        yield phrase("description.refitted")
    yield phrase("description.software", version=report["version"], seed=report["seed"])


def _scores(metrics: Report, task: str) -> str:
    return phrase("figure.comma").join(
        phrase("description.score", name=score_name(name), value=format_score(name, metrics[name]))
        for name in QUOTED_SCORES[task]
        if metrics[name] is not None
    )
