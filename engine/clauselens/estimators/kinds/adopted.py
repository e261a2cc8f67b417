"""A Tsetlin Machine that another library has trained."""

from clauselens.estimators.adopted import ADOPTED_ESTIMATORS
from clauselens.estimators.kinds.tsetlin import TsetlinKind


class AdoptedKind(TsetlinKind):
    estimators = ADOPTED_ESTIMATORS
