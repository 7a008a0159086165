create table sale (token bigint);
