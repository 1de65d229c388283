"""Simpson's paradox in a table of counts: Berkeley's gap reverses once the department is held fixed."""

import evenhand
from evenhand.data.berkeley import admissions

options = {"label": "decision", "favourable": "admitted", "sensitive": "sex", "weight": "applicants"}

print(evenhand.parity(admissions(), **options))
print(evenhand.parity(admissions(), given="department", **options))
