# Reads {x, statistic, resamples}; prints the CPU seconds of one bootstrap with its interval.
library(boot)
job <- jsonlite::fromJSON(file("stdin"))
f <- match.fun(job$statistic)
run <- function(resamples) {
  found <- boot(job$x, function(x, rows) f(x[rows]), R = resamples)
  list(sd(found$t), boot.ci(found, type = "perc"))
}
invisible(run(200))
cat(sum(system.time(run(job$resamples))[c("user.self", "sys.self")]), "\n")
