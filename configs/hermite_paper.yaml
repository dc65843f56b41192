# The experiment of Cai and Ye (2010): 8 units, so 33 dimensions. See docs/evolved.md.
data: example:hermite
out: ../runs
network: evolved
optimizer: mqpso-lqpso
swarm_size: 30
max_evaluations: 12000
tolerance: 1.0e-6  # the training MSE, in the target's own units
patience: null
scan: {points: 0}
qpso: {alpha: [1.0, 0.5]}

# The paper leaves open the settings marked "ours".
scaling: minmax  # ours: it says only that the samples are normalised
bounds: [0.05, 0.25]  # ours: spreads, as shares of the input's range
lqpso:
  swarm_size: 5
  iterations: 6
  alpha: 0.5
  radius: 0.1  # ours
evolved:
  max_neurons: 8
  weights: search
  polish: false
  weight_bounds: [0, 1]  # ours: the normalised target's range; it suits a positive function
