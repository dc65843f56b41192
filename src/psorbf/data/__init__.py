"""From a user's file to checked arrays, with scaling, splits and folds."""
