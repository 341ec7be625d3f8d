# Honest results from R's boot, for the audit's calibration study. JSON in, JSON out.
suppressMessages(library(boot))
case <- jsonlite::fromJSON(file("stdin"), simplifyVector = TRUE)
x <- case$data[[1]]
y <- case$data[[length(case$data)]]
group <- c(rep(1, length(x)), rep(2, length(y)))
both <- c(x, y)
between <- function(f) function(d, i) f(d[i][group[i] == 1]) - f(d[i][group[i] == 2])
statistic <- switch(case$family,
  "mean" = function(d, i) mean(d[i]),
  "median" = function(d, i) median(d[i]),
  "correlation" = function(d, i) suppressWarnings(cor(x[i], y[i])),
  "two means" = between(mean),
  "two medians" = between(median)
)
is_two <- startsWith(case$family, "two")
kinds <- c(percentile = "perc", basic = "basic", normal = "norm", bca = "bca")

one_run <- function(count, seed) {
  set.seed(seed)
  # Every other run of two groups is without strata, as many users' runs are.
  strata <- if (is_two && seed %% 2 == 0) group else rep(1, if (is_two) length(both) else length(x))
  run <- boot(if (is_two) both else x, statistic, count, strata = strata)
  kept <- run$t[is.finite(run$t)]
  intervals <- lapply(kinds[case$methods], function(kind) {
    found <- tryCatch(suppressWarnings(boot.ci(run, type = kind)), error = function(e) NULL)
    if (!is.null(found)) tail(as.vector(found[[4]]), 2)
  })
  list(
    n_resamples = count, standard_error = sd(kept), bias = mean(kept) - run$t0,
    intervals = Filter(function(ends) length(ends) == 2 && all(is.finite(ends)), intervals)
  )
}
runs <- Map(one_run, case$counts, case$seeds)
cat("\n", jsonlite::toJSON(runs, auto_unbox = TRUE, digits = NA), "\n", sep = "")
