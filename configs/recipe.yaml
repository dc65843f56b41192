# The usual MATLAB PSO-RBF script, setting for setting, on its own two-ring data.
data: example:circles
out: ../runs
network: newrb
scaling: minmax
folds: 10
bounds: [0.05, 5]
optimizer: pso
swarm_size: 20
iterations: 30
patience: 5
pso: {inertia: [0.9, 0.4], c1: 1.5, c2: 1.5, max_velocity: 0.2}
# A goal of 0.05 suits two classes. For regression set it to 0: a target scaled to [0, 1] often
# has no more variance than that to begin with.
newrb: {goal: 0.05, max_neurons: 40, final_max_neurons: 60}
