.PHONY: lint-page chromium test-dashboard test-tutorial screenshot

# eslint and the type checker, on the dashboard's page. They need Node.js 20 or later, which building the page does not.
PAGE_TOOLS := pkg/cli/internal/dashboard/_lint
lint-page: $(PAGE_TOOLS)/node_modules/.package-lock.json
	cd $(PAGE_TOOLS)/.. && _lint/node_modules/.bin/eslint --config _lint/eslint.config.js --max-warnings 0 page
	$(PAGE_TOOLS)/node_modules/.bin/tsc --project $(PAGE_TOOLS)

$(PAGE_TOOLS)/node_modules/.package-lock.json: $(PAGE_TOOLS)/package-lock.json
	cd $(PAGE_TOOLS) && npm ci --ignore-scripts --no-audit --no-fund

lint: lint-page

# Finds a browser for the two targets below, or installs Debian's.
chromium:
	@sh test/dashboard/chromium.sh

# The dashboard in a real browser, and the tutorial's commands on the playground. RUN=<regexp> picks tests.
# SCREENSHOTS=<folder> keeps pictures of each view.
OWN_TARGETS += ./test/dashboard ./test/playground
test-dashboard: prepare chromium
	SCREENSHOTS='$(abspath $(SCREENSHOTS))' $(call run-suite,dashboard)

test-tutorial: prepare
	$(call run-suite,playground)

# The README's picture, taken on the playground.
screenshot: prepare chromium
	TEST_PROGRAMS_PREPARED=1 go run ./test/cmd/screenshot docs/images/dashboard.png
