data: ../data.csv
test: null
sheet: null
encoding: null
header: auto
decimal: auto
missing: auto
transpose: auto
variables: auto
test_variables: auto
target: y
features: null
drop:
- 类别
categorical: []
task: auto
split: auto
time: auto
group: auto
horizon: 3
known: []
optimizer: pso
swarm_size: auto
iterations: auto
patience: auto
max_evaluations: null
tolerance: null
pso:
  inertia:
  - 0.9
  - 0.4
  c1: 1.5
  c2: 1.5
  max_velocity: 0.2
qpso:
  alpha:
  - 1.0
  - 0.5
lqpso:
  swarm_size: 5
  iterations: 6
  alpha: 0.5
  radius: 0.1
test_size: 0.3
scaling: auto
pca: null
lags: auto
class_weight: null
interval: 0.9
network: adaptive
bounds: auto
spread: null
folds: auto
repeats: 1
restarts: 1
finalists: 0
seed: 0
out: runs
jobs: auto
plots:
  enabled: false
  language: en
  font: auto
  width_cm: auto
  font_size: auto
  titles: true
  dpi: 150
  also: []
scan:
  points: auto
adaptive:
  max_centers: auto
newrb:
  goal: 0.0
  max_neurons: 40
  final_max_neurons: null
evolved:
  max_neurons: 8
  weights: solve
  polish: true
  weight_bounds: auto
