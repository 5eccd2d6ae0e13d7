version: 1
image: oci:image
repository: /calendar
command: sh test.sh
parser: pytest
instances:
  - id: leap-year
    problem_statement: 1900 was not a leap year.
    fail_to_pass: [common_1900]
    pass_to_pass: [leap_2024, leap_2000, common_2023]
    test_patch_file: leap-year.tests.diff
    gold_patch_file: leap-year.gold.diff
  - id: short-months
    problem_statement: November has 30 days.
    fail_to_pass: [november]
    pass_to_pass: [april]
    test_patch_file: short-months.tests.diff
    gold_patch_file: short-months.gold.diff
