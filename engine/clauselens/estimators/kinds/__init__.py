"""The kinds of model, each under the name that its models give as their `kind`."""

from clauselens.estimators.convolutional import PictureClassifier, SignalClassifier
from clauselens.estimators.kinds.adopted import AdoptedKind
from clauselens.estimators.kinds.base import ModelKind
from clauselens.estimators.kinds.checklist import ChecklistKind
from clauselens.estimators.kinds.convolutional import ConvolutionalKind
from clauselens.estimators.kinds.outliers import OutlierKind
from clauselens.estimators.kinds.tsetlin import TsetlinKind

MODEL_KINDS: dict[str, ModelKind] = {
    "tsetlin": TsetlinKind(),
    "adopted": AdoptedKind(),
    "checklist": ChecklistKind(),
    "outliers": OutlierKind(),
    "pictures": ConvolutionalKind(PictureClassifier),
    "signals": ConvolutionalKind(SignalClassifier),
}
