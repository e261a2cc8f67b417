"""A Tsetlin Machine that another library has trained."""

from clauselens.estimators.adopted import adopted_class
from clauselens.estimators.base import Estimator
from clauselens.estimators.kinds.tsetlin import TsetlinKind
from clauselens.model.target import Target


class AdoptedKind(TsetlinKind):
    def estimator_class(self, target: Target) -> type[Estimator]:
        return adopted_class(target)
