from imcbench import Method

RECORDS: list[Method] = []
