from imcbench import Study

RECORDS: list[Study] = []
