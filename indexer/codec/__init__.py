"""Shows our arrays to Whoosh, through its codec extension point. Read-only."""

import warnings

# Whoosh's source warns when it is first compiled, and Whoosh imports many of its modules late.
for _category in (SyntaxWarning, DeprecationWarning):
    warnings.filterwarnings("ignore", category=_category, module=r"(.*[/\\])?whoosh\b")
