"""The back-propagation network: one hidden layer of tanh units, with weight decay."""

from sklearn.neural_network import MLPClassifier, MLPRegressor

from psorbf.arrays import Floats
from psorbf.networks.problem import Problem
from psorbf.rivals.search import Grid, Params, Rival


class Bp(Rival):
    @classmethod
    def grids(cls, problem: Problem) -> list[Grid]:
        return [{"units": [16], "decay": [10, 1, 0.1, 0.001]}, {"units": [4, 8, 32]}]

    def outputs(self, params: Params) -> Floats:
        # On small tables a quasi-Newton method, like MATLAB's, far outdoes gradient descent.
        options = {"activation": "tanh", "solver": "lbfgs", "max_iter": 300}
        tuned = {"hidden_layer_sizes": [params["units"]], "alpha": params["decay"]}
        return self.by_either(MLPRegressor, MLPClassifier, **options, **tuned)
