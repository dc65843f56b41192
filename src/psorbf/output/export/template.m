function [predicted, probabilities, low, high] = FUNCTION_NAME(X)
%FUNCTION_NAME Predict with an RBF network exported by psorbf. Needs no toolbox.
%   [predicted, probabilities] = FUNCTION_NAME(X) takes a row for each sample and a
%   column for each feature, unscaled. X is a matrix with NaN for missing values, or a
%   cell array or table if categories are text. Probabilities are empty for regression.
%
%   [predicted, ~, low, high] = FUNCTION_NAME(X) also gives the prediction interval, at the
%   level about.interval. All three are empty if the model has none.
%
%   A forecasting model takes the history as X, oldest first, and gives the next values.
%
%   about = FUNCTION_NAME() lists the features, categories, targets and classes in order.

file = as_text([FILE_BYTES]);  % the name of the .mat file, in UTF-8
model = load([fileparts(mfilename('fullpath')) filesep file], '-mat');
about.features = as_texts(model.features);
about.categories = cellfun(@as_texts, model.categories, 'UniformOutput', false);
about.targets = as_texts(model.targets);
about.classes = model.classes;
if iscell(model.classes), about.classes = as_texts(model.classes); end
[probabilities, low, high, about.interval] = deal([]);
if ~isempty(model.intervals), about.interval = model.intervals.level; end
if isfield(model, 'forecaster'), about.interval = model.forecaster.level; end
if nargin == 0, predicted = about; return; end

X = as_codes(X, model, about);
if isfield(model, 'forecaster'), [predicted, low, high] = next_steps(X, model); return; end
Y = zeros(size(X, 1), numel(model.bias));
is_bounded = nargout > 2 && ~isempty(model.intervals);
if is_bounded, [low, high] = deal(Y); end
block = 512;  % rows at a time, to bound the memory
for first = 1:block:size(X, 1)
    part = first:min(first + block - 1, size(X, 1));
    Z = network_inputs(X(part, :), model);
    Y(part, :) = network_outputs(Z, model);
    if is_bounded, [low(part, :), high(part, :)] = interval_bounds(Z, Y(part, :), model); end
end
if isempty(about.classes), predicted = Y; return; end

if size(Y, 2) == 1, Y = [1 - Y, Y]; end  % two classes share one output
[largest, winner] = max(Y, [], 2);
predicted = reshape(about.classes(winner), [], 1);
odds = exp(model.sharpness * (Y - largest));
probabilities = odds ./ sum(odds, 2);
end

function Z = network_inputs(X, model)
Z = X(:, model.source);
fills = repmat(model.fill, size(Z, 1), 1);
Z(isnan(Z)) = fills(isnan(Z));
for k = find(model.category > 0)
    Z(:, k) = Z(:, k) == model.category(k);
end
for k = find(model.log_floor > 0)
    Z(:, k) = log(max(Z(:, k), model.log_floor(k)));
end
Z = (Z - model.offset) ./ model.scale;
if ~isempty(model.components), Z = Z * model.components; end
end

function Y = network_outputs(Z, model)
% A unit responds with exp(-(distance / spread) ^ shape), in its group's own coordinates.
Y = model.bias;
if ~isempty(model.linear), Y = Y + clipped(Z, model.linear_limits) * model.linear; end
Z = clipped(Z, model.limits);
for g = 1:numel(model.groups)
    group = model.groups{g};
    P = Z;
    for k = 1:size(group.bends, 1)
        P = P + group.turns(k, :) .* max(Z - group.bends(k, :), 0);
    end
    P = P .* group.scale;
    if ~isempty(group.mix), P = P * group.mix; end
    D = distances(P, group.centers, group.norm);
    Y = Y + exp(-(D ./ group.spreads) .^ group.shape) * group.weights;
end
if ~isempty(model.floor), Y = max(Y, model.floor); end
end

function Z = clipped(Z, limits)
if ~isempty(limits), Z = min(max(Z, limits(1, :)), limits(2, :)); end
end

function [low, high] = interval_bounds(Z, Y, model)
% The log of the noise is a sum of broken lines in the inputs, the outputs and the distance.
fit = model.intervals;
distance = min(distances((Z - fit.offset) ./ fit.scale, fit.anchors, 2), [], 2);
log_noise = 0;
for k = 1:numel(fit.slopes)
    covered = min(max([Z, Y, distance] - fit.starts(k, :), 0), fit.lengths(k, :));
    log_noise = log_noise + covered * fit.slopes{k};
end
beyond = max(distance - fit.reach, 0);
margin = fit.growth .* beyond .^ 2 ./ (1 + beyond);
low = Y + exp(log_noise) .* fit.below - margin;
high = Y + exp(log_noise) .* fit.above + margin;
if ~isempty(model.floor), low = max(low, model.floor); end
end

function D = distances(P, C, p)
if p == 1  % city-block
    D = 0;
    for k = 1:size(P, 2)
        D = D + abs(P(:, k) - C(:, k)');
    end
else
    origin = mean(C, 1);  % measuring from here keeps the digits
    P = P - origin;
    C = C - origin;
    D = sqrt(max(sum(P .^ 2, 2) - 2 * P * C' + sum(C .^ 2, 2)', 0));
end
end

function codes = as_codes(X, model, about)
% Numbers stay; a category becomes its place in about.categories, or 0 if it is unknown.
if isa(X, 'table'), X = table2cell(X); end
if ~(iscell(X) || (isreal(X) && ~ischar(X))) || size(X, 2) ~= numel(about.features)
    error('psorbf:input', 'X must have a row for each sample and these %d columns: %s.', ...
          numel(about.features), strjoin(about.features, ', '));
end
gaps = as_texts(model.gaps);
codes = zeros(size(X));
for j = 1:size(X, 2)
    [numbers, texts] = read_column(X(:, j));
    known = about.categories{j};
    numbers(ismember(numbers, model.missing{j})) = NaN;
    is_gap = isnan(numbers) & ismember(lower(texts), gaps) & ~ismember(texts, known);
    if isempty(known)
        bad = find(~isfinite(numbers) & ~is_gap, 1);
        if ~isempty(bad)
            error('psorbf:input', 'X(%d, %d) is not a finite number. Use NaN for a gap.', bad, j);
        end
        codes(:, j) = numbers;
        continue
    end
    [~, exact] = ismember(texts, known);
    [~, any_case] = ismember(lower(texts), lower(known));
    [~, by_value] = ismember(numbers, model.category_numbers{j});
    codes(:, j) = exact + ~exact .* max(any_case, by_value);
    codes(is_gap, j) = NaN;
    if any(codes(:, j) == 0)
        warning('psorbf:category', '%s has categories not seen in training.', about.features{j});
    end
end
end

function [numbers, texts] = read_column(column)
texts = {''};
if islogical(column), column = num2cell(column); end
if ~iscell(column), numbers = full(double(column)); return; end
numbers = nan(size(column));
texts = repmat(texts, size(column));
truth = {'False', 'True'};
for i = find(~cellfun('isempty', column))'
    value = column{i};
    if isnumeric(value)
        numbers(i) = value;
    elseif islogical(value)
        numbers(i) = value;
        texts{i} = truth{value + 1};
    elseif ischar(value) || ~ismissing(value)
        texts{i} = strtrim(char(value));
        number = str2double(texts{i});  % which would read 1,5 as 15, and i as imaginary
        if isreal(number) && ~any(texts{i} == ','), numbers(i) = number; end
    end
end
end

function texts = as_texts(cells)
texts = cellfun(@as_text, cells, 'UniformOutput', false);
end

function decoded = as_text(bytes)
decoded = '';
if ~isempty(bytes), decoded = native2unicode(uint8(bytes), 'UTF-8'); end
end
