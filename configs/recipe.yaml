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
# A goal of 0.05 stops early on harder data; the default of 0 is usually more accurate.
newrb: {goal: 0.05, max_neurons: 40, final_max_neurons: 60}
