test:
	python3 -m unittest

lint:
	python3 tidy.py --fix

close-year:
	rm -f books/*.json
