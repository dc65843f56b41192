# Run with: psorbf optimize --config config.yaml
# Every key is optional and shown at its default. Paths are relative to this file.

# Replace the sample with your data. The wine sample is by S. Aeberhard and M. Forina, CC BY 4.0.
data: data.xlsx
test: null  # a separate test file; replaces test_size
test_size: 0.3  # share of rows held out; 0 trains on every row
sheet: null  # name or number; default: the first sheet that holds a table
encoding: null  # of text files, such as gbk; default: detected
header: auto  # true | false: whether the table starts with column names
decimal: auto  # point | comma
missing: auto  # numbers that stand for a missing value, such as [-999]; [] for none
transpose: auto  # true: a sample in each column
variables: auto  # of a .mat file: one matrix, or [inputs, targets]; FILE:NAME is in another file
test_variables: auto  # likewise, for the test samples; [] for none
target: null  # name or 1-based number (-1 is the last), or a list; default: the last column
features: null  # the columns to use; default: all but the target and any ID
drop: []  # columns to ignore
categorical: []  # columns of numbers that are really categories
task: auto  # classification | regression
split: auto  # random | time | group: for the test rows and the folds alike
time: auto  # the column that orders the rows; default: one that is found, else the file's order
group: auto  # the column whose rows stay together, such as a patient or a batch
scaling: auto  # minmax | symmetric | standard | none | log
pca: null  # principal components to keep: a count, or a share of the variance such as 0.95
class_weight: null  # balanced makes rare classes count as much as common ones; or a weight per class
interval: 0.9  # the level of prediction intervals, for regression; null for none

horizon: null  # a number makes the job a forecast of that many steps
lags: auto  # of a forecast: how many, or a list of them
known: []  # columns whose future values are known, such as a weather forecast

network: adaptive  # adaptive | newrb | newrbe | evolved
optimizer: pso  # pso | qpso | mqpso-lqpso | ga | gwo | random
bounds: auto  # [low, high] of the spread; auto takes them from the scan
spread: null  # a number fixes the spread and skips the scan and the search
folds: auto  # a number, or loo
repeats: 1  # repeated K-fold
swarm_size: auto  # auto: what suits the network
iterations: auto  # auto gives every optimiser the same number of evaluations
patience: auto  # stop after this many iterations without gain; null never stops early
max_evaluations: null
tolerance: null  # stop once the search's error is below this
restarts: 1  # independent searches on the same folds
finalists: 0  # judge this many best candidates again by repeated 10-fold
seed: 0

out: runs
jobs: auto  # cores to use
plots:
  enabled: true
  language: en      # zh: figures, tables, the workbook and the description in Chinese
  font: auto        # or one for Latin letters and one for Chinese: [Times New Roman, SimSun]
  font_size: auto   # in points, as printed
  width_cm: auto
  titles: true
  dpi: 150
  also: []          # any of pdf, svg, tiff and eps, beside the PNGs

scan: {points: auto}  # 0 skips the scan
pso: {inertia: [0.9, 0.4], c1: 1.5, c2: 1.5, max_velocity: 0.2}
qpso: {alpha: [1.0, 0.5]}
lqpso: {swarm_size: 5, iterations: 6, alpha: 0.5, radius: 0.1}
adaptive: {max_centers: auto}
newrb: {goal: 0.0, max_neurons: 40, final_max_neurons: null}  # null: as max_neurons
evolved: {max_neurons: 8, weights: solve, polish: true, weight_bounds: auto}  # weights: solve | search
