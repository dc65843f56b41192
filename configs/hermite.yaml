# The paper's problem within the paper's budget, with solved weights and the polish. The function is
# a Gaussian plus its first two derivatives, so this fits it far better than it would other data.
data: example:hermite
out: ../runs
network: evolved
evolved: {max_neurons: 6, weights: solve, polish: true}
optimizer: qpso
swarm_size: 30
max_evaluations: 12000  # the polish included
patience: null
# The scan's candidates would be evaluations outside the budget.
scan: {points: 0}
