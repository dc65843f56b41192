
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
is_floored = f.is_nonnegative && X(t, 1) >= 0;
X(:, 1) = box_cox(X(:, 1), f);

effect = max(X(:, f.effect_columns), f.effect_knots) * f.effect_weights';
rest = X(:, 1) - effect;
origins = t - (0:numel(f.recent))';
windows = origins + (1 - size(f.filter, 1):0);
sources = windows;  % the start is repeated before it, along the drift
sources(windows < 1) = mod(windows(windows < 1) - 1, f.period) + 1;
past = reshape(rest(sources), size(windows)) + f.drift * (windows - sources);
has_error = origins(2:end) >= f.period;
errors = has_error .* (past(1:end - 1, end) - past(2:end, :) * f.filter(:, 1));  % latest first
structural = past(1, :) * f.filter + effect(t + 1:t + steps)' + recovery(errors, f);
if f.may_give_way
    changes = has_error .* (past(1:end - 1, end) - past(2:end, end));
    losses = (errors .^ 2 - changes .^ 2) ./ (errors .^ 2 + changes .^ 2 + f.margin);
    share = min(max(f.contest * losses(1:numel(f.contest)), 0), 1);  % of persistence
    structural = structural + share * (X(t, 1) - structural);
end

at = @(offsets) reshape(X(sub2ind(size(X), t + offsets, f.columns)), 1, []);
x = at(f.offsets) - f.has_base .* at(f.bases);
waves = f.periods > 0;
x(waves) = sin(2 * pi ./ f.periods(waves) .* x(waves) + f.phases(waves));

linear = structural + x * f.weights + f.intercept;
network = network_outputs(network_inputs(x + f.is_category(f.columns), model), model);
centre = linear + f.share .* (network + ~f.is_plain * X(t, 1) - linear);
predicted = (undo_box_cox(centre - f.deviation, f) + undo_box_cox(centre + f.deviation, f))' / 2;
[low, high] = deal([]);
if ~isempty(f.level)
    recent = f.recent * abs(errors) / (f.recent * has_error) / f.usual_error;
    if isnan(recent), recent = 1; end
    reach = f.reach * (f.steady_share + (1 - f.steady_share) * recent);
    low = min(undo_box_cox(centre - reach, f)', predicted);
    high = max(undo_box_cox(centre + reach, f)', predicted);
end
if is_floored, [predicted, low, high] = deal(max(predicted, 0), max(low, 0), max(high, 0)); end
end

function correction = recovery(errors, f)
% After a break, the latest error is expected to recur.
correction = 0;
if f.inertia == 0, return; end
newer = errors(1:numel(f.memory));
older = errors(2:numel(f.memory) + 1);
correlation = f.memory * (newer .* older) / (f.memory * (newer .^ 2 + older .^ 2) / 2 + f.inertia);
share = min(max((correlation - f.begins) / (f.is_full - f.begins), 0), 1);
correction = errors(1) * share .^ (1:numel(f.share)) * f.responses;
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
