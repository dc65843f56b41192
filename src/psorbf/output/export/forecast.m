
function predicted = next_steps(X, model)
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
window = t - size(f.filter, 1) + 1:t;
window(window < 1) = mod(window(window < 1) - 1, f.period) + 1;  % a short history repeats its start
structural = (X(window, 1) - effect(window))' * f.filter + effect(t + 1:t + steps)';

at = @(offsets) reshape(X(sub2ind(size(X), t + offsets, f.columns)), 1, []);
x = at(f.offsets) - f.has_base .* at(f.bases);
waves = f.periods > 0;
x(waves) = sin(2 * pi ./ f.periods(waves) .* x(waves) + f.phases(waves));

linear = structural + x * f.weights + f.intercept;
network = network_outputs(network_inputs(x + f.is_category(f.columns), model), model);
centre = linear + f.share .* (network + ~f.is_plain * X(t, 1) - linear);
predicted = (undo_box_cox(centre - f.deviation, f) + undo_box_cox(centre + f.deviation, f))' / 2;
if is_floored, predicted = max(predicted, 0); end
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
