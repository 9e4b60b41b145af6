# ---- The logit models: design matrix ------------------------------------------------------------

# The level that several dummy or effects columns code together.
coded_level <- function(data, variable) {
  own <- variable$columns != ""
  x <- numbers(data, variable$columns[own])
  found <- ifelse(rowSums(x == 1) > 0, variable$levels[own][max.col(x == 1, "first")], variable$levels[1])
  replace(found, which(variable$coding == "effects" & rowSums(x != 0) == 0), NA)
}

# An opt-out has no attributes, and an attribute that was not shown counts as 0.
variable_columns <- function(data, variable, model) {
  if (!is.null(variable$rows)) return(cbind(as.numeric(rows_where(data, variable$rows))))
  if (is.null(variable$levels)) {
    x <- cbind(number(data, variable$column))
  } else {
    shown <- if (is.null(variable$columns)) level(data, variable$column) else coded_level(data, variable)
    x <- 1 * outer(shown, setdiff(variable$levels, variable$reference), "==")
    if (variable$coding == "effects") x[shown %in% variable$reference, ] <- -1
  }
  x[is.na(x)] <- 0
  for (marked in model[variable$zero_for]) x[rows_where(data, marked), ] <- 0
  x
}

# A term is one variable, or the products of the columns of two.
design_matrix <- function(data, model) {
  columns <- lapply(model$variables, variable_columns, data = data, model = model)
  products <- function(a, b) do.call(cbind, lapply(seq_len(ncol(a)), function(j) a[, j] * b))
  x <- do.call(cbind, lapply(model$terms, function(term) Reduce(products, columns[term])))
  stopifnot(ncol(x) == length(model$coefficients))
  x
}

# Best-worst answers as choices (Marley and Louviere 2005). An option's utility is that of the row
# `plus`, less that of the row `minus`; either may be none (NA).
best_worst_choices <- function(tasks, form) {
  sets <- lapply(split(seq_along(tasks$task), tasks$task), function(rows) {
    best <- rows[tasks$best[rows]]
    worst <- rows[tasks$worst[rows]]
    if (form == "maxdiff" && length(best) && length(worst)) {
      plus <- rep(rows, length(rows))
      minus <- rep(rows, each = length(rows))
      return(list(cbind(plus, minus, plus == best & minus == worst)[plus != minus, ]))
    }
    rest <- if (form == "sequential") setdiff(rows, best) else rows
    c(if (length(best)) list(cbind(rows, NA, rows == best)),
      if (length(worst)) list(cbind(NA, rest, rest == worst)))
  })
  sets <- unlist(sets, recursive = FALSE, use.names = FALSE)
  options <- do.call(rbind, sets)
  list(plus = options[, 1], minus = options[, 2], chosen = options[, 3] == 1,
       set = rep(seq_along(sets), vapply(sets, nrow, 0)))
}

# A ranking is a choice of the first from all, of the second from the rest, and so on (Beggs,
# Cardell and Hausman 1981).
ranked_choices <- function(tasks) {
  place <- replace(tasks$ranks, is.na(tasks$ranks), Inf)
  do.call(rbind, lapply(seq_len(max(tasks$ranks, na.rm = TRUE)), function(turn) {
    left <- place >= turn
    rows <- which(left & count_in(place == turn, tasks$task) == 1 & count_in(left, tasks$task) > 1)
    cbind(row = rows, turn = rep(turn, length(rows)), chosen = place[rows] == turn)
  }))
}

# The forced choice, and then the one between its pick and the opt-out.
forced_then_pair <- function(tasks) {
  forced <- which(!tasks$added)
  paired <- which((tasks$added | tasks$best) & !is.na(tasks$taken))
  rbind(cbind(row = forced, turn = 1, chosen = tasks$best[forced]),
        cbind(row = paired, turn = 2, chosen = tasks$best[paired] == tasks$taken[paired]))
}

# One row for each option of each choice: x for best picks, and x_worst for worst picks.
choice_sets <- function(tasks, model) {
  x <- design_matrix(tasks$data, model)
  if (!is.null(tasks$ranks)) {
    options <- if (isTRUE(model$none_against_pick)) forced_then_pair(tasks) else ranked_choices(tasks)
    rows <- options[, "row"]
    x <- x[rows, , drop = FALSE]
    return(list(x = x, x_worst = 0 * x, chosen = options[, "chosen"] == 1,
                set = serial(tasks$task[rows], options[, "turn"]), person = tasks$person[rows]))
  }
  if (is.null(model$best_worst)) {
    return(list(x = x, x_worst = 0 * x, chosen = tasks$best, set = tasks$task, person = tasks$person))
  }
  options <- best_worst_choices(tasks, model$best_worst)
  rows_of <- function(rows) replace(x[rows, , drop = FALSE], is.na(rows), 0)
  list(
    x = rows_of(options$plus), x_worst = -rows_of(options$minus), chosen = options$chosen,
    set = options$set, person = tasks$person[pmin(options$plus, options$minus, na.rm = TRUE)]
  )
}

# ---- The logit models: likelihood ---------------------------------------------------------------

# Each option less the one chosen in its set, so that P(choice) = 1 / sum(exp(x beta)).
against_chosen <- function(x, sets) {
  x - x[which(sets$chosen)[match(sets$set, sets$set[sets$chosen])], , drop = FALSE]
}

# The log probability of each set's choice (rows), for each vector of coefficients (columns).
log_choice <- function(x, set, beta) -log(rowsum(exp(pmin(x %*% beta, 700)), set))

# Points and log weights for an integral over d dimensions, of something near a standard normal.
# Up to two dimensions take the trapezoid rule after a sinh map. More take a randomly shifted
# Kronecker sequence, from a logistic distribution so that the tails are covered.
integration_points <- function(d, fine) {
  if (d <= 2) {
    step <- if (d == 1) 0.02 else if (fine) 0.08 else 0.25
    grid <- t(as.matrix(expand.grid(rep(list(seq(-3, 3, by = step)), d))))
    return(list(e = sinh(grid), log_weight = colSums(log(step * cosh(grid)))))
  }
  count <- if (fine) 1024 else 512
  primes <- Filter(function(n) sum(n %% seq_len(n) == 0) == 2, 2:(8 * d))[seq_len(d)]
  e <- qlogis((outer(sqrt(primes), seq_len(count)) + runif(d)) %% 1, scale = 0.6)
  list(e = e, log_weight = -colSums(dlogis(e, scale = 0.6, log = TRUE)) - log(count))
}

# The integral of f(z) over a standard normal z, in logs, once for each set of points in `fine`.
# The points are first moved to where the integrand's mass lies (adaptive importance sampling).
log_expectation <- function(log_f, rough, fine) {
  d <- nrow(rough$e)
  centre <- rep(0, d)
  root <- diag(d)
  log_terms <- function(points) {
    z <- centre + root %*% points$e
    log_f(z) - colSums(z^2) / 2 - d * log(2 * pi) / 2 + points$log_weight + sum(log(diag(root)))
  }
  for (pass in seq_len(if (d <= 2) 2 else 4)) {
    logs <- log_terms(rough)
    weight <- exp(logs - log_row_sums(rbind(logs)))
    found <- cov.wt(t(centre + root %*% rough$e), weight, method = "ML")
    trust <- 1 / (1 + 2 * d * sum(weight^2))  # little, if a few points hold all the weight
    centre <- found$center
    root <- t(chol(trust * found$cov + (1 - trust) * tcrossprod(root)))
  }
  vapply(fine, function(points) log_row_sums(rbind(log_terms(points))), 0)
}

# Each person's log-likelihood (rows) for each set of points (columns), when beta is
# location + loadings z, or sign * exp() of that if it is log-normal (Train 2009, chapter 6).
log_mixed <- function(x, sets, location, loadings, log_normal) {
  d <- ncol(loadings)
  rough <- integration_points(d, fine = FALSE)
  logged <- log_normal != 0
  shared <- if (d <= 2) list(integration_points(d, fine = TRUE))
  do.call(rbind, lapply(split(seq_along(sets$person), sets$person), function(rows) {
    log_f <- function(z) {
      beta <- location + loadings %*% z
      beta[logged, ] <- log_normal[logged] * exp(pmin(beta[logged, ], 50))
      colSums(log_choice(x[rows, , drop = FALSE], sets$set[rows], beta))
    }
    fine <- if (d <= 2) shared else replicate(4, integration_points(d, fine = TRUE), FALSE)
    log_expectation(log_f, rough, fine)
  }))
}

conditional_logit <- function(x, sets, weight) {
  strata <- survival::strata
  survival::coxph(
    survival::Surv(rep(1, nrow(x)), sets$chosen) ~ x + strata(sets$set),
    weights = weight[sets$person], method = "breslow", robust = FALSE
  )
}

# log L = sum_n w_n log sum_q sum_s P(class q) P(scale class s) prod_t P(choice t | scale_s beta_q)
# The conditional and the mixed logit have one class, and most models have one scale class.
logit <- function(data, model) {
  tasks <- read_tasks(data, model)
  sets <- choice_sets(tasks, model)
  x_best <- against_chosen(sets$x, sets)
  x_worst <- against_chosen(sets$x_worst, sets)
  weight <- person_weights(tasks$people, model)
  owner <- sets$person[match(sort(unique(sets$set)), sets$set)]
  covariates <- covariate_matrix(tasks$people, model$covariates)
  scale_covariates <- covariate_matrix(tasks$people, model$scale_covariates)
  shares <- function(covariates, log_odds) {
    if (is.null(log_odds)) matrix(0, length(weight)) else log_shares(covariates, log_odds)
  }

  log_likelihood <- function(estimates, fit) {
    set.seed(1)
    x <- x_best + exp(sum(estimates$log_worst_scale)) * x_worst
    scales <- exp(c(0, estimates$log_scales))
    in_class <- shares(covariates, estimates$membership)
    in_scale <- shares(scale_covariates, estimates$scale_membership)
    cells <- list()
    for (q in seq_len(nrow(estimates$beta))) for (s in seq_along(scales)) {
      within <- if (is.null(estimates$loadings)) {
        rowsum(log_choice(x, sets$set, scales[s] * estimates$beta[q, ]), owner)
      } else {
        log_mixed(scales[s] * x, sets, estimates$beta[q, ], estimates$loadings[[q]], fit$log_normal)
      }
      cells <- c(cells, list(within + in_class[, q] + in_scale[, s]))
    }
    # With draws, each person has several independent values. Their spread gives the error.
    each <- sapply(seq_len(ncol(cells[[1]])), function(r) {
      log_row_sums(sapply(cells, function(cell) cell[, r]))
    })
    error <- if (ncol(each) > 1) sqrt(sum(weight^2 * apply(each, 1, var)) / ncol(each))
    structure(sum(weight * (log_row_sums(each) - log(ncol(each)))), error = error)
  }

  refit <- function(estimates, fit) {
    if (!identical(names(estimates), "beta")) return(NULL)
    refitted("survival::coxph", conditional_logit(x_best + x_worst, sets, weight), estimates$beta[1, ])
  }
  list(log_likelihood = log_likelihood, refit = refit)
}

# A conditional logit for each group. For the two restricted models of the Swait-Louviere test, R
# estimates the common coefficients itself, given each group's scale.
subgroup_logit <- function(data, model) {
  tasks <- read_tasks(data, model)
  sets <- choice_sets(tasks, model)
  x <- against_chosen(sets$x, sets)
  weight <- person_weights(tasks$people, model)
  group <- match(level(tasks$people, model$subgroup), model$groups)[sets$person]
  owner <- sets$person[match(sort(unique(sets$set)), sets$set)]
  list(log_likelihood = function(estimates, fit) {
    if (is.null(estimates$beta)) {
      return(conditional_logit(exp(estimates$log_scales)[group] * x, sets, weight)$loglik[2] +
        sum(weight[owner] * log(weight[owner])))  # Cox's denominators are weighted too
    }
    utility <- cbind(rowSums(x * estimates$beta[group, , drop = FALSE]))
    sum(weight[owner] * log_choice(utility, sets$set, 1))
  })
}
