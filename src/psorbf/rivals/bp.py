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
        train = self.train
        # On small tables a quasi-Newton method, like MATLAB's, far outdoes gradient descent.
        model = (MLPRegressor if train.labels is None else MLPClassifier)(
            hidden_layer_sizes=[params["units"]],
            activation="tanh",
            solver="lbfgs",
            alpha=params["decay"],
            max_iter=300,
            random_state=self.seed,
        )
        if train.labels is None:
            targets = train.targets if train.targets.shape[1] > 1 else train.targets[:, 0]
            return model.fit(train.x, targets).predict(self.x).reshape(len(self.x), -1)
        model.fit(train.x, train.labels, sample_weight=self.weights)
        return self.as_outputs(model.predict_proba(self.x))
