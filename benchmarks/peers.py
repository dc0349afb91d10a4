"""What a data scientist would get from a notebook: other libraries, untuned, on one thread."""

from importlib.util import find_spec
from tempfile import TemporaryDirectory

import catboost
import lightgbm
import pandas as pd
from sklearn import compose, impute, linear_model, pipeline, preprocessing

from benchmarks.tables import is_regression

HAS_AUTOGLUON = find_spec("autogluon") is not None


def frame(data):
    """Return the model columns as a data frame. A gap among levels is a level of its own."""
    by_name = {}
    for position, (column, codes) in enumerate(zip(data.spec.columns, data.x.T, strict=True)):
        if column.is_categorical:
            filled = pd.Series(codes).fillna(-1).astype(int)
            by_name[f"x{position}"] = pd.Categorical(filled, range(-1, len(column.levels)))
        else:
            by_name[f"x{position}"] = codes
    return pd.DataFrame(by_name)


def prepared(estimator):
    numbers = pipeline.make_pipeline(
        impute.SimpleImputer(strategy="median"), preprocessing.StandardScaler()
    )
    columns = compose.make_column_transformer(
        (numbers, compose.make_column_selector(dtype_include="number")),
        remainder=preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return pipeline.make_pipeline(columns, estimator)


def make(name, data, seed):
    regression = is_regression(data)
    if name == "CatBoost":
        estimator = catboost.CatBoostRegressor if regression else catboost.CatBoostClassifier
        nominal = list(frame(data).select_dtypes("category"))
        return estimator(
            cat_features=nominal,
            random_seed=seed,
            thread_count=1,
            verbose=0,
            allow_writing_files=False,
        )
    if name == "LightGBM":
        estimator = lightgbm.LGBMRegressor if regression else lightgbm.LGBMClassifier
        return estimator(random_state=seed, n_jobs=1, verbose=-1)
    return prepared(linear_model.Ridge() if regression else linear_model.LogisticRegression())


def fit_autogluon(data):
    """Fit its default preset, which is told only the metric."""
    from autogluon.tabular import TabularPredictor

    regression = is_regression(data)
    folder = TemporaryDirectory()
    predictor = TabularPredictor(
        "y",
        problem_type="regression" if regression else None,
        eval_metric="rmse" if regression else "log_loss",
        path=folder.name,
        verbosity=0,
    )
    y = data.y[:, 0] if regression else data.y[:, 0].astype(int)
    predictor.fit(frame(data).assign(y=y), num_cpus=1)

    def predict(test):
        with folder:
            return (predictor.predict if regression else predictor.predict_proba)(
                frame(test)
            ).to_numpy()

    return predict


def fit(name, data, seed):
    """Return a function from a dataset to its predictions."""
    if name == "AutoGluon":
        return fit_autogluon(data)
    model = make(name, data, seed).fit(frame(data), data.y[:, 0])
    predict = model.predict if is_regression(data) else model.predict_proba
    one_thread = {"thread_count": 1} if name == "CatBoost" else {}
    return lambda test: predict(frame(test), **one_thread)
