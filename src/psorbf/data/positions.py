"""The ways in which a table without names can line up with the training table."""

from psorbf.data.dataset import Schema


def arrangements(schema: Schema) -> list[tuple[int, ...]]:
    """Each lists the training columns that are present: targets, IDs and the rest may not be."""
    everything = set(range(schema.column_count))
    features = {feature.position for feature in schema.features}
    targets = set(schema.target_positions)
    inputs = (everything - targets, everything - targets - set(schema.id_positions), features)
    kept = [tuple(sorted(each | extra)) for each in inputs for extra in (targets, set())]
    return list(dict.fromkeys(kept))
