
function [predicted, low, high] = next_steps(X, model)
% X is the history, oldest first. Known columns go on for one more row for each step.
f = model.forecaster;
X = X - f.is_category;  % the structural model counts categories from 0
steps = numel(f.share);
t = size(X, 1) - f.future_rows;  % the latest row
if t < f.rows_needed
    error('psorbf:input', 'X needs at least %d rows.', f.rows_needed + f.future_rows);
end
X(end + 1:t + steps, :) = 0;
if any(any(isnan(X(1:t, :)))) || any(any(isnan(X(:, f.effect_columns))))
    error('psorbf:input', 'X has gaps. Fill them, or use psorbf predict.');
end
X(:, 1) = box_cox(X(:, 1), f);

effect = max(X(:, f.effect_columns), f.effect_knots) * f.effect_weights';
excess = outliers(X(1:t, 1) - effect(1:t), f);
X(1:t, 1) = X(1:t, 1) - excess;
followed = excess(t) * (abs(excess(t)) > f.passing_size);
is_floored = f.is_nonnegative && undo_box_cox(X(t, 1) + followed, f) > -1e-12;
rest = X(:, 1) - effect;
origins = t - (0:numel(f.recent))';
windows = origins + (1 - size(f.filter, 1):0);
sources = windows;  % the start is repeated before it, along the drift
sources(windows < 1) = mod(windows(windows < 1) - 1, f.period) + 1;
past = reshape(rest(sources), size(windows)) + f.drift * (windows - sources);
has_error = origins(2:end) >= f.period;
errors = has_error .* (past(1:end - 1, end) - past(2:end, :) * f.filter(:, 1));  % latest first
changes = has_error .* (past(1:end - 1, end) - past(2:end, end));
ahead = past(1, :) * f.filter + recovery(errors, f);
ahead = ahead + persistence_share(errors, changes, f) * (rest(t) - ahead);
structural = ahead + effect(t + 1:t + steps)' + followed;

at = @(offsets) reshape(X(sub2ind(size(X), t + offsets, f.columns)), 1, []);
x = at(f.offsets) - f.has_base .* at(f.bases);
waves = f.periods > 0;
x(waves) = sin(2 * pi ./ f.periods(waves) .* x(waves) + f.phases(waves));

linear = structural + faded(x * f.weights + f.intercept, f.largest_regression, f);
network = network_outputs(network_inputs(x + f.is_category(f.columns), model), model);
departure = network + ~f.is_plain * (X(t, 1) + followed) - linear;
centre = linear + f.share .* faded(departure, f.largest_departure, f);
predicted = (undo_box_cox(centre - f.deviation, f) + undo_box_cox(centre + f.deviation, f))' / 2;
[low, high] = deal([]);
if ~isempty(f.level)
    recent = f.recent * abs(errors) / (f.recent * has_error) / f.usual_error;
    if isnan(recent), recent = 1; end
    reach = f.reach * (f.steady_share + (1 - f.steady_share) * recent) + abs(followed);
    low = min(undo_box_cox(centre - reach, f)', predicted);
    high = max(undo_box_cox(centre + reach, f)', predicted);
end
if is_floored, [predicted, low, high] = deal(max(predicted, 0), max(low, 0), max(high, 0)); end
end

function excess = outliers(column, f)
% How far each value lies from the median of the latest rows, if it is an outlier.
windows = min(max((1:numel(column))' - f.span, 0) + (1:f.span), numel(column));
excess = column - median(reshape(column(windows), size(windows)), 2);
lately = filter([0, f.lately], 1, abs(excess));
excess(abs(excess) <= max(f.outlier_limit, lately)) = 0;
end

function correction = recovery(errors, f)
% After a break, the latest error is expected to recur.
correction = 0;
if f.inertia == 0, return; end
newer = errors(1:numel(f.memory));
older = errors(2:numel(f.memory) + 1);
correlation = f.memory * (newer .* older) / (f.memory * (newer .^ 2 + older .^ 2) / 2 + f.inertia);
lately = f.earlier * abs(older);
surprise = ramp(abs(errors(1)) / max(f.largest_error, lately), 1, 1 + f.surprise);
share = max(ramp(correlation, f.begins, f.is_full), surprise);
correction = errors(1) * share .^ (1:numel(f.share)) * f.responses;
end

function share = persistence_share(errors, changes, f)
share = 0;
for k = 1:numel(f.contests)
    contest = f.contests{k};
    windows = (1:numel(contest.memory))' + (0:contest.steps - 1);
    ours = sum((errors(windows) * contest.ours) .^ 2, 2);
    theirs = sum((changes(windows) * contest.theirs) .^ 2, 2);
    loss = contest.memory * ((ours - theirs) ./ (ours + theirs + contest.margin));
    share = max(share, ramp(loss, contest.begins, contest.is_full));
end
end

function correction = faded(correction, largest, f)
correction = correction .* ramp(abs(correction) ./ largest, f.fading, 1);
end

function share = ramp(values, at_zero, at_one)
share = min(max((values - at_zero) / (at_one - at_zero), 0), 1);
end

function z = box_cox(y, f)
z = y;
if f.power == 1, return; end
z = log(max(y / f.knot, 1));
if f.power > 0, z = expm1(f.power * z) / f.power; end
z = z + min(y / f.knot - 1, 0);
end

function y = undo_box_cox(z, f)
y = z;
if f.power == 1, return; end
y = max(z, 0);
if f.power > 0, y = log1p(f.power * y) / f.power; end
y = f.knot * (exp(y) + min(z, 0));
end
