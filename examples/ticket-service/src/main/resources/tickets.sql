create table event (
  id       bigint primary key,
  capacity int not null,
  stock    int not null,
  -- The highest fencing token that has touched this event.
  fence    bigint not null default -1
);

-- A real schema makes (event, seat) unique. Here that would hide what the audit looks for.
create table sale (
  event    bigint not null references event,
  seat     int not null,
  buyer    varchar not null,
  token    bigint not null,
  instance varchar not null
);
