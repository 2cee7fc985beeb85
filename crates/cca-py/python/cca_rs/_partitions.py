"""Dask collections cut into partitions that hold the same rows, in one graph."""

from collections.abc import Sequence
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd

from . import _native
from ._columns import Levels, levels_of
from ._data import labels
from ._frames import shuffles

FRAMES = (dd.DataFrame, dd.Series)
_SHUFFLED_APART = (
    "the inputs come from separate merges or shuffles, which leave the rows of their partitions "
    "in different orders; put all columns into one frame, and pass selections of that frame"
)


def row_counts(collection: Any) -> tuple[int, ...] | None:
    known = isinstance(collection, da.Array) and not np.isnan(collection.shape[0])
    return collection.chunks[0] if known else None


def _like(collection: Any, first: Any) -> Any:
    """The collection with whole rows in each partition, cut as `first` is where that is known."""
    if isinstance(collection, FRAMES):
        comparable = (
            isinstance(first, FRAMES) and first.known_divisions and collection.known_divisions
        )
        if comparable and collection.divisions != first.divisions:
            if (
                collection.divisions[0] < first.divisions[0]
                or collection.divisions[-1] > first.divisions[-1]
            ):
                raise ValueError(
                    "the inputs' indexes cover different rows; join the inputs into one frame first"
                )
            return collection.repartition(divisions=first.divisions, force=True)
        return collection
    if not isinstance(collection, da.Array):
        raise TypeError(f"give Dask arrays or frames, not {type(collection).__name__}")
    chunks: dict[int, Any] = {1: -1} if collection.ndim == 2 else {}
    counts, own = row_counts(first), row_counts(collection)
    if counts and own:
        if sum(counts) != sum(own):
            raise ValueError(f"one input has {sum(counts)} rows and another {sum(own)}")
        chunks[0] = counts
    return collection.rechunk(chunks) if chunks else collection


def _with_unique_index(part: Any) -> Any:
    if not part.index.is_unique:
        raise ValueError(_SHUFFLED_APART)
    return part


def cut_alike(collections: Sequence[Any]) -> list[Any]:
    """The collections with the same partitions, or a refusal; None stays None."""
    alike = [None if each is None else _like(each, collections[0]) for each in collections]
    present = [each for each in alike if each is not None]
    if len(sizes := {each.npartitions for each in present}) > 1:
        raise ValueError(
            f"the inputs have different numbers of partitions, {sorted(sizes)}, and their rows "
            "cannot be matched; take them from one frame, or give them known divisions or chunks"
        )
    if len(present) > 1 and len(set(map(shuffles, present))) > 1:
        if not all(isinstance(each, FRAMES) and each.known_divisions for each in present):
            raise ValueError(_SHUFFLED_APART)
        # Equal indexes show that the rows line up only where no label repeats.
        alike[0] = present[0].map_partitions(_with_unique_index, meta=present[0]._meta)
    return alike


def _together(*parts: Any) -> tuple[Any, ...]:
    return parts


def partitions(collections: Sequence[Any]) -> list[tuple[Any, ...]]:
    """For each partition, its delayed part of each collection; None stays None.

    Optimized apart, each collection would repeat the steps that they share, and a step that leaves
    the order of the rows open would then order them differently for each.
    """
    alike = cut_alike(collections)
    size = alike[0].npartitions
    parts: list[Any] = [
        list(each.to_delayed(optimize_graph=False).flat)
        if isinstance(each, da.Array)
        else [None] * size
        for each in alike
    ]
    if places := [at for at, each in enumerate(alike) if isinstance(each, FRAMES)]:
        frames = (alike[at] for at in places)
        whole = dd.map_partitions(_together, *frames, meta=(None, object), enforce_metadata=False)
        # This reads only the columns that are used, but may move a step across a shuffle.
        whole = whole if shuffles(whole) else whole.simplify()
        joint = whole.to_delayed(optimize_graph=False)
        for place, at in enumerate(places):
            parts[at] = [each[place] for each in joint]
    return list(zip(*parts, strict=True))


def check_lined_up(parts: Sequence[Any]) -> None:
    """A partition's index is never a mere count of all rows, so it must be the same in all."""
    present = [part for part in parts if part is not None]
    indexes = [part.index for part in present if isinstance(part, pd.DataFrame | pd.Series)]
    if len({len(part) for part in present}) > 1 or not all(indexes[0].equals(i) for i in indexes):
        raise ValueError(
            "the inputs' partitions do not line up: they differ in length or in their index; "
            "join the inputs into one frame first"
        )


def _open_columns(collection: Any, covariates: bool) -> list[int]:
    """The positions of the columns that may have levels which their type does not list."""
    if isinstance(collection, da.Array):
        width = collection.shape[1] if collection.ndim == 2 else 1
        return list(range(width)) if covariates and collection.dtype.kind in "OUS" else []
    meta = pd.DataFrame(collection._meta)
    return [
        at
        for at, kind in enumerate(meta.dtypes)
        if kind.kind not in "fiub"
        and not (kind == "category" and dd.utils.has_known_categories(meta.iloc[:, at]))
    ]


def _union(found: Sequence[Levels], at: int) -> list[str] | None:
    lists = [part[at] for part in found if at in part]
    # Partitions that agree may have an order of their own.
    if all(levels == lists[0] for levels in lists):
        return lists[0] if lists else None
    return _native.sorted_levels([level for levels in lists for level in levels])


def shared_levels(collection: Any, *, covariates: bool) -> Levels:
    """The levels in all partitions, which cost a pass unless the columns' types list them."""
    if collection is None:
        return {}
    is_frame = isinstance(collection, FRAMES)
    levels = dict(levels_of(collection._meta, covariates=covariates)) if is_frame else {}
    if unknown := _open_columns(collection, covariates):
        is_table = isinstance(collection, dd.DataFrame)
        chosen = collection[list(collection.columns[unknown])] if is_table else collection
        find = dask.delayed(levels_of)
        found = dask.compute(
            *(find(part, covariates=covariates) for (part,) in partitions([chosen]))
        )
        for place, at in enumerate(unknown):
            levels.pop(at, None)
            if (union := _union(found, place)) is not None:
                levels[at] = union
    return levels


def _distinct_groups(part: Any) -> list[str]:
    return labels(part, "the group")[1]


def all_groups(collection: Any) -> list[str]:
    """The groups of all partitions, in the order in which they first appear."""
    find = dask.delayed(_distinct_groups)
    found = dask.compute(*(find(part) for (part,) in partitions([collection])))
    return list(dict.fromkeys(label for part in found for label in part))
