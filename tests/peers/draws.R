# For each request, the draws that R's own `sample` and `runif` make for a plan.
draw <- function(step) switch(step$kind,
  Indices = sample.int(step$size, step$count, replace = TRUE) - 1,
  Shuffle = sample.int(step$size, step$count) - 1,
  Uniforms = runif(step$count) * 2^32)  # whole numbers, since JSON would lose digits

answer <- function(request) {
  suppressWarnings(set.seed(request$seed, sample.kind = request$kind))
  replicate(request$total, lapply(request$plan, draw), simplify = FALSE)
}

requests <- jsonlite::parse_json(readLines("stdin", warn = FALSE))
cat(jsonlite::toJSON(lapply(requests, answer), digits = NA), "\n")
