.PHONY: test-hold-policy test-chart test-argocd test-monitoring

# RUN=<regexp> picks tests. Each suite installs the programs that it needs the first time.

# Manifests that declare a strategy, applied in every way, under the hold policy.
test-hold-policy: prepare
	$(call run-suite,holdpolicy)

# Our chart with Helm 3 and 4: install, upgrade, take-over and uninstall.
test-chart: prepare
	$(call run-suite,chart)

# Real Argo CD, with self-heal and pruning. It needs Linux, for a network namespace.
test-argocd: prepare
	$(call run-suite,argocd)

# The gauges, the alert rules and the dashboard's queries, with a real Prometheus.
test-monitoring: prepare
	$(call run-suite,monitoring)
