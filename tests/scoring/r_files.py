"""R objects for tests, as `saveRDS` would write them."""

import numpy as np
import pandas as pd

from scoring.tables.r_objects import NA_INTEGER, RObject, Type, character, saved


def integers(*values):
    return RObject(Type.INTEGER, np.array(values))


def vector(values, **attributes):
    series = pd.Series(values)
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes = series.cat.codes.to_numpy(np.int64)
        attributes |= {"levels": character(series.cat.categories.tolist())}
        attributes |= {"class": character(["factor"])}
        return RObject(Type.INTEGER, np.where(codes < 0, NA_INTEGER, codes + 1), attributes)
    if series.dtype.kind == "M":
        days = (series - pd.Timestamp(0)).dt.days.to_numpy(float)
        return RObject(Type.DOUBLE, days, attributes | {"class": character(["Date"])})
    if kind := {"b": Type.LOGICAL, "i": Type.INTEGER, "f": Type.DOUBLE}.get(series.dtype.kind):
        return RObject(kind, series.to_numpy(), attributes)
    texts = [None if pd.isna(text) else text for text in series]
    return RObject(Type.CHARACTER, character(texts).values, attributes)


def matrix(values, columns=None):
    attributes = {"dim": integers(*values.shape)}
    if columns:
        attributes["dimnames"] = RObject(Type.LIST, [integers(), character(columns)])
    return vector(values.ravel("F"), **attributes)


def data_frame(frame, row_names=None, **attributes):
    attributes |= {
        "names": character(list(frame)),
        "class": character(["data.frame"]),
        "row.names": integers(NA_INTEGER, -len(frame)) if row_names is None else vector(row_names),
    }
    return RObject(Type.LIST, [vector(frame[name]) for name in frame], attributes)


def rds(frame, row_names=None, **attributes):
    return saved(data_frame(frame, row_names, **attributes))
