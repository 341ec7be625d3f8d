# refboot check -- Rscript docs/adapters/boot_adapter.R
library(boot)
library(jsonlite)

unsupported <- list(unsupported = TRUE)
# For each method: boot.ci's name for it, and the name of its part of the result.
methods <- list(
  percentile = c("perc", "percent"), basic = c("basic", "basic"), bca = c("bca", "bca"),
  normal = c("norm", "normal"), studentized = c("stud", "student")
)
of_one <- list(
  mean = mean, median = median, sum = sum, min = min, pvar = function(x) mean((x - mean(x))^2)
)

interval <- function(request, run) {
  names <- methods[[request$method]]
  # boot.ci prints its reason, and returns NULL, when it finds the replicates all equal.
  said <- capture.output(found <- boot.ci(run, conf = request$level, type = names[1]))
  if (is.null(found)) stop(paste(said, collapse = " "))
  ends <- tail(as.numeric(found[[names[2]]]), 2)
  list(low = ends[1], high = ends[2], standard_error = sd(run$t[, 1]), replicates = run$t[, 1])
}

one_sample <- function(request) {
  of <- of_one[[request$statistic]]
  if (is.null(of)) return(unsupported)
  statistic <- function(x, rows) of(x[rows])
  if (request$method == "studentized") {
    statistic <- function(x, rows) c(of(x[rows]), var(x[rows]) / length(rows))
  }
  interval(request, boot(as.numeric(request$data), statistic, request$n_resamples))
}

two_samples <- function(request) {
  a <- request$a
  b <- request$b
  of <- list(mean = function(x, y) mean(x) - mean(y), corr = cor)[[request$statistic]]
  if (request$paired) {
    run <- boot(seq_along(a), function(x, rows) of(a[rows], b[rows]), request$n_resamples)
  } else {
    group <- rep(1:2, c(length(a), length(b)))
    statistic <- function(x, rows) of(x[rows][group == 1], x[rows][group == 2])
    run <- boot(c(a, b), statistic, request$n_resamples, strata = group)
  }
  interval(request, run)
}

answer <- function(request) {
  operation <- list(bootstrap = one_sample, two_sample = two_samples)[[request$op]]
  if (is.null(operation) || is.null(methods[[request$method]])) return(unsupported)
  set.seed(request$seed)
  suppressWarnings(operation(request))
}

input <- file("stdin", "r")
while (length(line <- readLines(input, n = 1)) > 0) {
  reply <- tryCatch(answer(fromJSON(line)), error = function(e) list(error = conditionMessage(e)))
  cat(toJSON(reply, auto_unbox = TRUE, digits = NA, na = "string"), "\n", sep = "")
  flush(stdout())
}
