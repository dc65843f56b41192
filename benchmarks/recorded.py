"""Scores of a peer that is not run here, as means over the splits of `public_data`."""

# EvoRBF 2.1.0 with PSO: 25 units, 20 particles, 50 iterations. Test accuracy or R².
EVORBF = {
    "abalone": 0.5514,
    "autompg": 0.8459,
    "banana": 0.9027,
    "concrete": 0.7075,
    "diabetes": 0.4149,
    "german": 0.6600,
    "glass": 0.6821,
    "penbased": 0.8949,
    "pima": 0.7504,
    "segment": 0.8817,
    "sonar": 0.7619,
    "vehicle": 0.6798,
    "wdbc": 0.9474,
    "wine": 0.9815,
    "yeast": 0.5777,
}
