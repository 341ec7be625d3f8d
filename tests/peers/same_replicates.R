# boot.ci on replicates that were drawn elsewhere, and R's nine quantile rules.
library(boot)

STATISTICS <- list(
  "mean(x)" = function(x, g) mean(x),
  "median(x)" = function(x, g) median(x),
  "var(x)" = function(x, g) var(x),
  "mean(x) - mean(y)" = function(x, g) mean(x[g == "x"]) - mean(x[g == "y"]))

intervals <- function(job) {
  columns <- lapply(job$data, unlist)
  x <- unlist(columns, use.names = FALSE)
  g <- factor(rep(names(columns), lengths(columns)))
  t <- unlist(job$replicates)
  run <- boot(seq_along(x), function(rows, i) STATISTICS[[job$statistic]](x[i], g[i]), length(t), strata = g)
  found <- suppressWarnings(boot.ci(
    run, job$level, c("basic", "stud", "perc", "bca"), index = 1:2, t0 = job$estimate, t = t,
    var.t0 = job$error^2, var.t = unlist(job$errors)^2, L = empinf(run, type = "jack", stype = "i")))
  found$normal <- norm.ci(conf = job$level, t0 = job$estimate, t = t)  # above, it would use var.t0
  kinds <- c(normal = "normal", basic = "basic", studentized = "student", percentile = "percent", bca = "bca")
  lapply(kinds, function(kind) tail(as.vector(found[[kind]]), 2))
}

quantiles <- function(job) {
  lapply(1:9, function(rule) quantile(unlist(job$values), unlist(job$shares), names = FALSE, type = rule))
}

answer <- function(job) if (is.null(job$shares)) intervals(job) else quantiles(job)
jobs <- jsonlite::parse_json(readLines("stdin", warn = FALSE))
cat(jsonlite::toJSON(lapply(jobs, answer), digits = NA), "\n")
